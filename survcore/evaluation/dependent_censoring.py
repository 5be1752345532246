"""Giving a validation's models one and the same model of censoring."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from survcore.data.cohort import Cohort
from survcore.evaluation.baseline_columns import baseline_columns, site_column
from survcore.evaluation.follow_up_groups import Trait, follow_up_groups
from survcore.evaluation.held_out import HeldOut
from survcore.messages import listing
from survcore.tables.values import as_categories


def with_follow_up_groups(held_out: Mapping[str, HeldOut], first: str, cohort: Cohort) -> dict[str, HeldOut]:
    """Every model with the groups that the cohort's columns, the splits and the model named `first` give."""
    if first not in held_out:
        return dict(held_out)
    main = held_out[first]
    rows = main.patients
    site, traits = site_column(cohort), []
    for name in baseline_columns(cohort):
        column = cohort.columns[name].iloc[rows]
        words = cohort.spec.column_in_words(name, with_unit=False)
        traits.append(Trait.of(words, as_categories(column) if name == site else column))
    traits.append(Trait.of_risk(main.by_patient(main.score)))
    if len(main.folds) > 1 and not main.resampled:
        fold = main.by_patient(main.fold * 1.0).astype(int)
        traits.append(Trait(fold, False, lambda kept: listing([main.folds[number].label for number in kept], 3)))
    if groups := follow_up_groups(main.outcome[rows], traits):
        member = np.zeros(len(cohort), dtype=np.int64)
        member[rows] = groups.member
        groups = replace(groups, member=member)
    return {
        name: each if each.follow_up is groups else replace(each, follow_up=groups) for name, each in held_out.items()
    }
