"""Whole fits with the hand-written backward pass, and with autograd in its place. Run: python -m benchmarks.autograd

Everything else is shared: the stacking, dropout masks, Cox kernel and optimiser. Times are CPU seconds, best of three.
"""

import time
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import torch
from torch.nn import functional

from survcore import DeepSurv, SurvivalAutoencoder
from survcore.data.simulated import motion_cohort
from survcore.models.autoencoder import AutoencoderNetwork
from survcore.models.deepsurv import DeepSurvNetwork
from survcore.parallel import single_threaded, using


def forward(layers, values, masks):
    outputs = []
    for layer in layers:
        values = values * masks.like(values, layer.dropout) if layer.dropout else values
        values = torch.baddbmm(layer.bias, layer.weight, values)
        outputs.append(values := getattr(functional, layer.activation)(values) if layer.activation else values)
    return outputs


def store_gradients(network, outputs, upstream):
    weights = list(network.parameters())
    for weight, gradient in zip(weights, torch.autograd.grad(outputs, weights, upstream), strict=True):
        weight.grad.copy_(gradient)


@torch.enable_grad()
def deepsurv_learn(self, batch, masks):
    scores = forward(self.risk_path, batch.inputs, masks)[-1]
    cox, summed = batch.steadied_cox(scores.detach())
    store_gradients(self, [scores], [batch.tensor(summed / np.maximum(batch.risk_sets.events, 1)[:, None, None])])
    if self.l1_penalty:
        first = self.risk_path[0].weight
        first.grad.add_(first.detach().sign(), alpha=self.l1_penalty / batch.cohort_events**0.5)
    return {"cox": cox}


@torch.enable_grad()
def autoencoder_learn(self, batch, masks):
    hidden, code, scores = forward(self.risk_path, batch.inputs, masks)
    rebuilt = forward([self.widen, self.rebuild], code, masks)[-1]
    cox, summed = batch.steadied_cox(scores.detach())
    real = batch.tensor(batch.real[:, None] * 1.0)
    error = (((rebuilt - batch.inputs).square() * real).mean(dim=1).sum(dim=1) / real.sum(dim=(1, 2))).sum()
    activity = self.l1_penalty * (hidden * real).sum()
    store_gradients(self, [scores, self.alpha * error + activity], [batch.tensor((1 - self.alpha) * summed), None])
    return {"cox": cox, "reconstruction": error.item() / self.members, "l1": activity.item() / self.members}


def table(patients, columns):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(patients, columns))
    death, end = rng.exponential(np.exp(-x[:, 0] - 0.5 * x[:, 1] * x[:, 2])), rng.exponential(2, patients)
    return x, np.column_stack([death < end, np.minimum(death, end)])


def seconds(estimator, data, autograd):
    with ExitStack() as stack:
        if autograd:
            stack.enter_context(patch.object(DeepSurvNetwork, "learn", deepsurv_learn))
            stack.enter_context(patch.object(AutoencoderNetwork, "learn", autoencoder_learn))
            # Autograd needs every gradient whole.
            stack.enter_context(patch("survcore.models.training.optimizer.TILE_WEIGHTS", 2**62))
        started = time.process_time()
        estimator.fit(*data)
        return time.process_time() - started


def main():
    motion = motion_cohort()
    wide = motion.iloc[:, 3:].to_numpy(), motion[["event", "time"]].to_numpy()
    one = {"hidden_layer_sizes": [32, 32], "activation": "relu", "dropout": 0.1, "optimizer": "adam"}
    one |= {"learning_rate": 1e-3, "momentum": 0.9, "decay": 0.0, "n_epochs": 100}
    published = {"n_epochs": 10, "early_stopping": False, "calibrate": False, "compress": False, "hidden_units": 150}
    fits = {
        "quick DeepSurv, 500 × 15": (DeepSurv(**DeepSurv.preset()), table(500, 15)),
        "quick DeepSurv, 7,000 × 14": (DeepSurv(**DeepSurv.preset()), table(7000, 14)),
        "default search, 1,500 × 9": (DeepSurv(), table(1500, 9)),
        "one network, batch 256": (DeepSurv(**one, batch_size=256), table(1500, 9)),
        "one network, batch 16": (DeepSurv(**one | {"n_epochs": 10}, batch_size=16), table(1500, 9)),
        "quick autoencoder, 302 × 11,514": (SurvivalAutoencoder(**SurvivalAutoencoder.preset()), wide),
        "autoencoder uncompressed, batch 16": (SurvivalAutoencoder(**published), wide),
    }
    print("| fit | by hand | autograd | ratio |\n| --- | --- | --- | --- |")
    for name, (estimator, data) in fits.items():
        estimator.set_params(random_state=0)
        with using(workers=1), single_threaded():
            times = [[seconds(estimator, data, autograd) for autograd in (False, True)] for _ in range(3)]
        by_hand, automatic = np.min(times, axis=0)
        print(f"| {name} | {by_hand:.2f} | {automatic:.2f} | {automatic / by_hand:.2f} |", flush=True)


if __name__ == "__main__":
    main()
