"""Small simulated tables for the intake tests."""

import numpy as np
import pandas as pd
import pytest

from survcore.data.cohort import build_cohort
from survcore.data.spec import CohortSpec
from survcore.questions import OpenQuestions


def patients(count=80, seed=0, **columns):
    """A clean table: an ID, `time`, `event` and four honest predictors."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "patient_id": [f"{number:05d}" for number in rng.permutation(20 * count)[:count]],
            "time": rng.integers(1, 3000, count) + 0.5,
            "event": rng.integers(0, 2, count),
            "age": rng.integers(30, 90, count),
            "weight": rng.normal(75, 10, count).round(1),
            "platelets": rng.normal(250_000, 40_000, count).round(2),
            "town": rng.choice(["Zürich", "Bern, BE", "None"], count),
        }
    )
    return frame.assign(**columns)


def csv(frame, encoding="utf-8", **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options).encode(encoding)


def cohort(table, second=None, **choices):
    return build_cohort(table, CohortSpec(**{"time": "time", "event": "event"} | choices), second)


def questions(table, second=None, **choices):
    with pytest.raises(OpenQuestions) as raised:
        cohort(table, second, **choices)
    return raised.value.questions


def answering(table, place, second=None, **choices):
    """The table's only question, and the cohort after the answer at `place`. Its spec must build it again unasked."""
    (question,) = questions(table, second, **choices)
    spec = question.answers[place].applied_to(CohortSpec(**{"time": "time", "event": "event"} | choices))
    built = build_cohort(table, spec, second)
    again = build_cohort(table, CohortSpec.model_validate_json(built.spec.model_dump_json()), second)
    assert (again.digest, again.spec) == (built.digest, built.spec)
    return question, built


def stacked(*frames):
    return pd.concat(frames, ignore_index=True)


def with_cells(frame, column, cells):
    """A copy in which the first cells of a column are replaced."""
    frame = frame.astype({column: object})
    frame.loc[: len(cells) - 1, column] = cells
    return frame
