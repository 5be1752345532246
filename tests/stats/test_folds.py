import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from survcore.stats.folds import assign_folds


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 4)), min_size=1, max_size=60), st.integers(2, 6))
def test_groups_stay_whole_and_events_spread_evenly(patients, n_folds):
    event, repeats = map(np.array, zip(*patients, strict=True))
    groups = np.repeat(np.arange(len(event)), repeats)
    fold = assign_folds(event[groups], groups, n_folds, np.random.default_rng(0))
    of_patient = fold[np.unique(groups, return_index=True)[1]]
    assert (fold == of_patient[groups]).all()
    assert np.ptp(np.bincount(of_patient[event], minlength=n_folds)) <= 1
    assert np.ptp(np.bincount(of_patient, minlength=n_folds)) <= 1
