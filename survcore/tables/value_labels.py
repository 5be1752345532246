"""Codes and their labels, as SPSS and Stata keep them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from survcore.tables.cells import MISSING, WORDS_FOR_MISSING
from survcore.tables.options import ReadOptions
from survcore.tables.values import as_numbers, is_number, levels_of, relabelled, with_columns

_RARE_SHARE = 0.05


def with_labels(frame: pd.DataFrame, labels: Mapping[str, Mapping[str, str]], options: ReadOptions) -> pd.DataFrame:
    """Labels such as "unknown" become gaps. The others replace their codes, unless they only mark points on a scale."""
    # A sign such as "-" was typed as a label because it means something.
    gaps = {*WORDS_FOR_MISSING, *(sign for sign in MISSING if "n" in sign), *map(str.lower, options.missing)}
    columns = {}
    for name in frame.columns.intersection(list(labels)):
        codes, levels = levels_of(frame[name])
        unknown = {code for code, label in labels[name].items() if label.lower() in gaps}
        column = frame[name].mask(np.isin(codes, [at for at, level in enumerate(levels) if level in unknown]))
        named = {code: label for code, label in labels[name].items() if label and code not in unknown}
        columns[name] = relabelled(column, named) if _is_a_coding(column, named) else column
    return with_columns(frame, columns)


def _is_a_coding(column: pd.Series, named: Mapping[str, str]) -> bool:
    """Whether the labels list the column's values, even if a slip of the keyboard added another."""
    codes, levels = levels_of(column)
    strays = [at for at, level in enumerate(levels) if level not in named]
    if not strays or not is_number(column):
        return bool(named)
    labelled = np.sort(as_numbers(pd.Series(pd.Categorical(list(named)))))
    rare = np.isin(codes, strays).mean() <= _RARE_SHARE
    # A scale is labelled at its ends, and perhaps its middle, but not at neighbouring values.
    return bool(len(strays) <= len(named) > 1 and (rare or (np.diff(labelled) == 1).any()))
