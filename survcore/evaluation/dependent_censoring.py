"""Giving a validation's models one and the same model of censoring."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from survcore.data.cohort import Cohort
from survcore.evaluation.baseline_columns import baseline_columns
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.follow_up_groups import FollowUpGroups, Trait, follow_up_groups
from survcore.evaluation.held_out import HeldOut
from survcore.evaluation.influence import NotEstimable
from survcore.messages import listing

# One curve for everyone is kept if groups would move the observed risk by less than the first share of it, and that of
# each group by less than the second.
_HARMLESS_OVERALL, _HARMLESS_IN_A_GROUP = 0.02, 0.1


def censored_alike(held_out: Mapping[str, HeldOut], first: str, cohort: Cohort, horizon: float) -> dict[str, HeldOut]:
    """Every model with the follow-up groups that the cohort's columns, the splits and the model named `first` give."""
    if first not in held_out:
        return dict(held_out)
    main = held_out[first]
    columns = baseline_columns(cohort, main.patients)
    traits = [Trait.of(cohort.spec.column_in_words(name, with_unit=False), each) for name, each in columns.items()]
    if len(main.folds) > 1 and not main.resampled:
        fold, labels = main.by_patient(main.fold * 1.0).astype(int), np.array([each.label for each in main.folds])
        traits.append(Trait("split", fold, False, lambda kept: listing(labels[kept], 3)))
    groups = needed_groups(main, traits, horizon)
    return {
        name: each if each.follow_up is groups else replace(each, follow_up=groups) for name, each in held_out.items()
    }


def needed_groups(held_out: HeldOut, traits: list[Trait], horizon: float) -> FollowUpGroups | None:
    """By the model's ranking and these `traits` of its `patients`; None unless they matter at the horizon."""
    rows, ranking = held_out.patients, Trait.of_risk(held_out.by_patient(held_out.score))
    if (found := follow_up_groups(held_out.outcome[rows], [*traits, ranking])) is None:
        return None
    member = np.zeros(len(held_out.outcome), dtype=np.int64)
    member[rows] = found.member
    grouped = replace(held_out, follow_up=replace(found, member=member))
    if grouped.unfollowed(horizon):
        return grouped.follow_up
    try:
        right, plain = (Censoring(each).pseudo_values(horizon) for each in (grouped, replace(held_out, follow_up=None)))
    except NotEstimable:
        return None
    events, shift = (np.bincount(member[held_out.rows], each) for each in (right, plain - right))
    harmless = (
        abs(shift.sum()) < _HARMLESS_OVERALL * events.sum() and (abs(shift) <= _HARMLESS_IN_A_GROUP * events).all()
    )
    return None if harmless else grouped.follow_up
