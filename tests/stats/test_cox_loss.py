from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given

from survcore import InputError, cox_loss
from survcore.stats.partial_likelihood import RiskSets
from tests.reference import plain_cox_loss, scored_cohorts


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(("ties", "right"), [("breslow", 1.051445), ("efron", 0.800983)])
def test_ties_in_any_row_order(order, ties, right):
    h, t, e = (torch.tensor(values)[list(order)] for values in ([1.0, 0, 0], [1, 1, 2], [1, 1, 0]))
    assert cox_loss(h, t, e, ties).item() == pytest.approx(right, abs=1e-6)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
@pytest.mark.parametrize("size", [100.0, 1e4])
def test_large_scores(size, ties):
    assert cox_loss([size, 0, -size], [1, 2, 3], [1, 1, 1], ties).item() == pytest.approx(0, abs=1e-9)
    h = torch.tensor([-size, 0, size], requires_grad=True)
    loss = cox_loss(h, [1, 2, 3], [1, 1, 1], ties)
    loss.backward()
    assert loss.item() == pytest.approx(size)
    assert h.grad.tolist() == pytest.approx([-1 / 3, -1 / 3, 2 / 3])


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_batch_without_events(ties):
    h = torch.tensor([1.0, 2, 3], requires_grad=True)
    loss = cox_loss(h, [1, 2, 3], [0, 0, 0], ties)
    loss.backward()
    assert (loss.item(), h.grad.tolist()) == (0, [0, 0, 0])


@pytest.mark.parametrize("dtype", [torch.bool, torch.int64, torch.float32])
@pytest.mark.parametrize("shape", [(6,), (6, 1)])
def test_event_type_and_shape(dtype, shape):
    h = torch.tensor([-1, 1, 0, 0.5, 0.5, 0.5]).reshape(shape)
    e = torch.tensor([0, 1, 0, 1, 1, 1], dtype=dtype).reshape(shape)
    assert cox_loss(h, torch.arange(1, 7), e).item() == pytest.approx(0.737747, abs=1e-6)


def test_close_large_times_stay_apart():
    h = [0.3, -1.0, 2.0]
    assert cox_loss(h, [1700000000, 1700000030, 1700000060], [1, 1, 1]) == cox_loss(h, [1, 2, 3], [1, 1, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 0], [1, 2], [2, 1]), "0/1"),
        (([0], [1, 2], [0, 1]), "1 log-risks for 2"),
        (([0, 0], [1, np.nan], [0, 1]), "missing"),
        (([0, 0], [1, 2], [0, 1], "exact"), "ties"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        cox_loss(*arguments)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
@given(scored_cohorts())
def test_value_and_gradient_match_the_definition(ties, cohort):
    outcome, risk = cohort
    ours, plain = (torch.tensor(risk, requires_grad=True) for _ in range(2))
    loss = cox_loss(ours, outcome.time, outcome.event, ties)
    right = plain_cox_loss(plain, outcome, ties) / max(outcome.events, 1)
    (loss + right).backward()
    torch.testing.assert_close((loss, ours.grad), (right, plain.grad))


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_stacked_and_padded_cohorts_stay_apart(ties):
    time = np.array([[3.0, 3, 1, 0], [2, 2, 0, -1]])
    event = np.array([[1, 1, 0, 1], [1, 1, 1, 0]], dtype=bool)
    risk = np.array([[0.1, 0.7, -1, 2], [1, -0.5, 0.2, 9]])
    loss, gradient = RiskSets(time, event, ties).loss(risk)
    alone, alone_gradient = RiskSets(time[1:, :3], event[1:, :3], ties).loss(risk[1:, :3])
    assert loss[1] == pytest.approx(alone[0])
    np.testing.assert_allclose(gradient[1], [*alone_gradient[0], 0], atol=1e-12)
