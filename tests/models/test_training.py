"""The stacked, hand-differentiated loop against one plain PyTorch network at a time."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from survcore import DeepSurv, SurvivalAutoencoder
from survcore.models.scaling import compress
from survcore.models.training.batches import BatchMaker
from survcore.models.training.layers import ACTIVATIONS, DropoutMasks
from survcore.models.training.loop import TrainingData, train
from survcore.models.training.optimizer import FlatOptimizer
from survcore.stats.outcome import Outcome
from survcore.stats.periods import Periods
from tests.reference import plain_cox_loss, simulate

FOLDS = [np.arange(0, 50, 3), np.arange(1, 50, 7)]
MEMBERS = [np.delete(np.arange(50), rows) for rows in FOLDS]


@pytest.fixture
def data():
    x, exact = simulate(50, 4)
    outcome = Outcome(exact.time.round(1), exact.event)
    order = outcome.latest_first()
    return TrainingData(x[order].astype(np.float32), outcome[order], np.arange(50), Periods.one(), "cpu")


def stack(model, **changes):
    settings = model.fixed | model.preset() | {"dropout": 0, "input_dropout": 0, "batch_size": None}
    settings |= {"early_stopping": False, "ties": "breslow"} | changes
    network = model.architecture(len(MEMBERS), 4, 1, settings)
    network.initialise(np.random.default_rng(0))
    return network, settings


def own_weights(network, member):
    return {name: values[member].detach().clone().requires_grad_() for name, values in network.named_parameters()}


def linear(weights, name, x):
    return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"][:, 0])


def plain_deepsurv_loss(weights, x, outcome, settings, masks=None):
    depth = len(settings["hidden_layer_sizes"])
    for layer in range(depth + 1):
        x = linear(weights, f"layers.{layer}", x * masks[layer] if masks else x)
        x = getattr(functional, settings["activation"])(x) if layer < depth else x[:, 0]
    penalty = settings["l1_penalty"] * weights["layers.0.weight"].abs().sum() / simulate(50, 4)[1].events ** 0.5
    # The penalty steers the steps, but is no part of the loss that is reported.
    return plain_cox_loss(x, outcome, settings["ties"]) / outcome.events + penalty - penalty.detach()


def plain_autoencoder_loss(weights, x, outcome, settings, masks=None):
    first = linear(weights, "hidden", x * masks[0] if masks else x).relu()
    code = linear(weights, "code", first).relu()
    error = functional.mse_loss(linear(weights, "rebuild", linear(weights, "widen", code).relu()), x)
    cox = plain_cox_loss(linear(weights, "risk", code)[:, 0], outcome, settings["ties"])
    return settings["alpha"] * error + (1 - settings["alpha"]) * cox + settings["l1_penalty"] * first.abs().sum()


PLAIN_LOSS = {DeepSurv: plain_deepsurv_loss, SurvivalAutoencoder: plain_autoencoder_loss}


class RecordedMasks(DropoutMasks):
    def __init__(self):
        super().__init__(np.random.default_rng(1))
        self.drawn = []

    def like(self, values, rate):
        self.drawn.append(super().like(values, rate))
        return self.drawn[-1]


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        *((DeepSurv, {"activation": name}) for name in ACTIVATIONS),
        (DeepSurv, {"hidden_layer_sizes": []}),
        (DeepSurv, {"hidden_layer_sizes": [5, 1, 3], "ties": "efron"}),
        (SurvivalAutoencoder, {"alpha": 0.6, "l1_penalty": 0.01}),
    ],
)
def test_gradients_under_dropout_equal_autograd(data, model, changes):
    network, settings = stack(model, dropout=0.3, input_dropout=0.2, **changes)
    FlatOptimizer(network, settings)
    masks, x = RecordedMasks(), torch.from_numpy(data.x)
    with torch.no_grad():
        network.learn(BatchMaker(x, data.outcome, settings["ties"], data.periods).whole(MEMBERS), masks)
    for member, rows in enumerate(MEMBERS):
        weights = own_weights(network, member)
        own_masks = [mask[member].T[: len(rows)] for mask in masks.drawn]
        PLAIN_LOSS[model](weights, x[rows], data.outcome[rows], settings, own_masks).backward()
        for name, values in network.named_parameters():
            torch.testing.assert_close(values.grad[member], weights[name].grad, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("model", "optimizer"), [(DeepSurv, "sgd"), (DeepSurv, "adam"), (DeepSurv, "adamw"), (SurvivalAutoencoder, "adamw")]
)
@pytest.mark.parametrize(
    ("lowered", "averaging"),
    [
        ({}, 0),
        ({}, 0.55),
        ({"optimizer.TILE_WEIGHTS": 100, "loop._CACHED_VALUES": 0}, 0.9),
        ({"loop._CACHED_VALUES": 0}, 0),
        ({"loop._CACHED_VALUES": 0, "products._LARGE_PRODUCT": 0}, 0.9),
    ],
)
def test_weights_and_losses_after_several_steps_equal_torch(data, model, optimizer, lowered, averaging, monkeypatch):
    """Lowering the limits takes the paths that are meant for large or wide data."""
    for name, limit in lowered.items():
        monkeypatch.setattr(f"survcore.models.training.{name}", limit)
    changes = {"optimizer": optimizer, "momentum": 0.85, "decay": 0.2, "scheduler": "inverse_time", "weight_decay": 0.1}
    network, settings = stack(model, n_epochs=6, learning_rate=0.01, averaging=averaging, **changes)
    starts = [own_weights(network, member) for member in range(len(MEMBERS))]
    history = train(network, data, settings, np.random.default_rng(0), FOLDS).history
    losses = np.zeros((len(MEMBERS), 6))
    for member, (rows, weights) in enumerate(zip(MEMBERS, starts, strict=True)):
        kind = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[optimizer]
        memory = {"momentum": 0.85} if optimizer == "sgd" else {"betas": (0.85, 0.999)}
        average = {name: values.detach().clone() for name, values in weights.items()}
        plain = kind(weights.values(), lr=0.01, weight_decay=0.1, **memory)
        schedule = torch.optim.lr_scheduler.LambdaLR(plain, lambda epoch: 1 / (1 + 0.2 * epoch))
        for epoch in range(6):
            plain.zero_grad()
            loss = PLAIN_LOSS[model](weights, torch.from_numpy(data.x[rows]), data.outcome[rows], settings)
            loss.backward()
            plain.step()
            schedule.step()
            losses[member, epoch] = loss.item()
            kept = min(averaging, (epoch + 1) / (epoch + 4))
            average = {name: kept * average[name] + (1 - kept) * weights[name].detach() for name in weights}
        # The loss ignores a shift of all log-risks, so there Adam only magnifies rounding errors.
        shifts = {"layers.2.bias"} if model is DeepSurv else {"risk.bias"}
        for name, values in network.named_parameters():
            if name not in shifts:
                torch.testing.assert_close(values[member], average[name], atol=1e-4, rtol=1e-3)
    shares = [data.outcome[rows].events for rows in MEMBERS] if model is DeepSurv else None
    np.testing.assert_allclose(history["loss"], np.average(losses, axis=0, weights=shares), rtol=1e-3)


@pytest.mark.parametrize("rate", [0.003, 0.2, 0.77])
def test_dropout_has_the_stated_rate_and_changes_every_step(rate):
    masks, values = DropoutMasks(np.random.default_rng(0)), torch.empty(5, 40, 2000)
    first, second = masks.like(values, rate), masks.like(values, rate)
    assert (masks.like(values, 0.5) == 0).double().mean() == pytest.approx(0.5, abs=0.01)
    assert (first == 0).double().mean() == pytest.approx(rate, abs=4 * np.sqrt(rate * (1 - rate) / values.numel()))
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.01


def test_an_epoch_shows_each_member_each_of_its_rows_once_in_new_batches(data):
    maker, rng = BatchMaker(torch.from_numpy(data.x), data.outcome, "breslow", data.periods), np.random.default_rng(0)
    first, second = (list(maker.shuffled(MEMBERS, 4, rng)) for _ in range(2))
    for member, rows in enumerate(MEMBERS):
        assert sorted(np.concatenate([batch.rows[member][batch.real[member]] for batch in first])) == list(rows)
    assert not np.array_equal(first[0].rows, second[0].rows)


def test_validation_rows_do_not_move_their_members_weights(data):
    def first_members_weights(x):
        network, settings = stack(DeepSurv, n_epochs=3, batch_size=16)
        train(
            network,
            TrainingData(x, data.outcome, data.groups, data.periods, "cpu"),
            settings,
            np.random.default_rng(0),
            FOLDS,
        )
        return network.layers[0].weight[0]

    changed = data.x.copy()
    changed[FOLDS[0]] *= -1
    assert torch.equal(first_members_weights(data.x), first_members_weights(changed))


def test_early_stopping_keeps_the_best_epoch(data):
    network, settings = stack(DeepSurv, early_stopping=True, patience=5)
    history = train(network, data, settings, np.random.default_rng(0), FOLDS).history
    best = int(np.argmin(history["validation_loss"])) + 1
    assert len(history["loss"]) == best + 5
    shorter, settings = stack(DeepSurv, n_epochs=best)
    train(shorter, data, settings, np.random.default_rng(0), FOLDS)
    torch.testing.assert_close(network.state_dict(), shorter.state_dict())


@torch.no_grad()
def test_compression_loses_nothing_and_folds_back_into_the_weights():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20, 300)).astype(np.float32)
    small, basis = compress(x, rng)
    network = SurvivalAutoencoder.architecture(2, small.shape[1], 1, SurvivalAutoencoder.preset())
    network.initialise(rng)

    def risks_and_error(rows):
        inputs = network.stacked(torch.from_numpy(rows))
        return network.scores(inputs), (network.decode(network.encode(inputs)) - inputs).square().mean()

    before = risks_and_error(small)
    network.expand(torch.from_numpy(basis))
    torch.testing.assert_close(risks_and_error(x), before, atol=1e-4, rtol=1e-4)


def test_rows_too_many_to_rotate_exactly_keep_their_leading_components(monkeypatch):
    monkeypatch.setattr("survcore.models.scaling._CHEAP_ROTATION_ROWS", 10)
    monkeypatch.setattr("survcore.models.scaling._LEADING_COMPONENTS", 5)
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 80))
    x = (signal + 0.1 * rng.normal(size=signal.shape)).astype(np.float32)
    small, basis = compress(x, rng)
    assert small.shape == (60, 5)
    np.testing.assert_allclose(x @ basis.T, small, atol=1e-4)
    assert np.abs(small @ basis * (80 / 5) - signal).mean() < 0.05
