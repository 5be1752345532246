import math

import numpy as np
import pandas as pd
import pytest

from survcore.data import summary
from survcore.data.cohort import build_cohort
from survcore.data.examples import EXAMPLES
from survcore.data.simulated import motion_cohort, risk_region
from survcore.stats.concordance import concordance
from survcore.stats.outcome import Outcome
from tests.data.tables import cohort


def test_baseline_table_and_missingness_by_hand():
    built = cohort(b"time,event,age,sex\n5,1,10,f\n3,1,20,m\n4,0,30,f\n1,0,70,\n2,0,40,f\n")
    assert summary.baseline_table(built).to_numpy().tolist() == [
        ["Patients", "5", "2", "3", ""],
        ["age, median (quartiles)", "30 (20 to 40)", "15 (12.5 to 17.5)", "40 (35 to 55)", "0"],
        ["sex: f", "3 (75%)", "1 (50%)", "2 (100%)", "1"],
        ["sex: m", "1 (25%)", "1 (50%)", "0 (0%)", ""],
    ]
    assert summary.missingness(built).to_numpy().tolist() == [["sex", 1, 0.2]]


def test_early_deaths_do_not_shorten_the_median_follow_up():
    assert summary.median_follow_up(Outcome.of([1, 1, 1, 1, 8, 9, 10], [1, 1, 1, 1, 0, 0, 0])) == 9


def test_riley_agrees_with_pmsampsize():
    """The R package's figures for 25 parameters, a rate of 0.065 and a mean follow-up of 2.07."""
    assert [summary.riley_patients(25, 0.065 * 2.07, r_squared) for r_squared in (0.051, 0.065)] == [4286, 3335]


def test_the_precision_of_the_overall_risk_is_not_enforced():
    """With one predictor, shrinkage of 10% alone decides: 1 / (-0.1 log(1 - R² / 0.9))."""
    assert summary.riley_patients(1, 0.5, 0.117) == math.ceil(-10 / math.log(1 - 0.117 / 0.9)) == 72


def test_groups_for_curves():
    assert summary.as_groups(pd.Series([*range(1, 10), np.nan])).value_counts().to_dict() == {
        "up to 3": 3,
        "over 3 to 6": 3,
        "over 6": 3,
        "(missing)": 1,
    }
    assert summary.as_groups(pd.Series([*range(8), *[100.0] * 40])).categories.tolist() == ["up to 7", "over 7"]
    assert summary.as_groups(pd.Series(list("abcdefghaa"), dtype="category")).value_counts()["(all others)"] == 3


@pytest.mark.parametrize(
    ("key", "counts"),
    [("gbsg2", (686, 299, 8)), ("lung", (228, 165, 7)), ("actg175", (2139, 521, 17)), ("motion", (302, 118, 11_514))],
)
def test_examples_need_no_answers_and_lose_no_column(key, counts):
    built = build_cohort(EXAMPLES[key].load(), EXAMPLES[key].spec)
    assert (len(built), built.outcome.events, built.predictors.shape[1]) == counts
    assert not built.left_out
    assert not {"cd420", "cd496", "cd820", "offtrt", "r"} & set(built.predictors)


def test_motion_is_of_low_rank_and_only_its_planted_region_carries_risk():
    frame = motion_cohort(1500, points=50)
    motion = frame.iloc[:, 3:] - frame.iloc[:, 3:].mean()
    explained = np.cumsum(np.linalg.eigvalsh(motion[:400] @ motion[:400].T)[::-1]) / (motion[:400] ** 2).sum().sum()
    assert explained[15] < 0.85 < explained[40]
    signal = motion.corrwith(frame["event"]).abs()
    assert set(signal.nlargest(50).index) <= set(risk_region(50))
    assert signal.drop(risk_region(50)).max() < 0.12
    upward = motion[[name for name in risk_region(50) if name.endswith("z")]].mean(axis=1)
    assert 0.72 < concordance(frame["time"], frame["event"], upward).estimate < 0.8
