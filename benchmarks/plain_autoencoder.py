"""The 4Dsurvival autoencoder in plain PyTorch, written straight from the paper: the peer to be timed against."""

import numpy as np
import torch
from torch import nn

from survcore.stats.outcome import Outcome

# The authors' batch size, epochs, dropout and learning rate, and middling values from their other ranges.
SETTINGS = {
    "hidden_units": 150,
    "latent_units": 13,
    "dropout": 0.7,
    "learning_rate": 1.4e-5,
    "l1_penalty": 1e-5,
    "alpha": 0.5,
    "batch_size": 16,
    "n_epochs": 100,
}


class PlainAutoencoder:
    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, x, y):
        torch.manual_seed(self.seed)
        outcome, hidden, latent = Outcome.from_target(y), SETTINGS["hidden_units"], SETTINGS["latent_units"]
        self.mean, self.spread = x.mean(axis=0), x.std(axis=0)
        rows, time, event = self._scaled(x), torch.tensor(outcome.time), torch.tensor(outcome.event)
        self.first = nn.Sequential(nn.Dropout(SETTINGS["dropout"]), nn.Linear(x.shape[1], hidden), nn.ReLU())
        self.code = nn.Sequential(nn.Linear(hidden, latent), nn.ReLU())
        self.risk = nn.Linear(latent, 1)
        self.decoder = nn.Sequential(nn.Linear(latent, hidden), nn.ReLU(), nn.Linear(hidden, x.shape[1]))
        network = nn.ModuleList([self.first, self.code, self.risk, self.decoder])
        optimizer = torch.optim.Adam(network.parameters(), lr=SETTINGS["learning_rate"])
        for _ in range(SETTINGS["n_epochs"]):
            for batch in torch.randperm(len(rows)).split(SETTINGS["batch_size"]):
                clean = rows[batch]
                activations = self.first(clean)
                code = self.code(activations)
                log_risk = self.risk(code)[:, 0]
                at_risk = time[batch] >= time[batch, None]
                cox = (torch.logsumexp(log_risk.where(at_risk, -torch.inf), dim=1) - log_risk)[event[batch]].sum()
                error = nn.functional.mse_loss(self.decoder(code), clean)
                alpha = SETTINGS["alpha"]
                optimizer.zero_grad()
                (alpha * error + (1 - alpha) * cox + SETTINGS["l1_penalty"] * activations.abs().sum()).backward()
                optimizer.step()
        network.eval()
        return self

    @torch.no_grad()
    def predict(self, x):
        return self.risk(self.code(self.first(self._scaled(x))))[:, 0].numpy()

    @torch.no_grad()
    def reconstruction_error(self, x):
        rows = self._scaled(x)
        return float(nn.functional.mse_loss(self.decoder(self.code(self.first(rows))), rows))

    def _scaled(self, x):
        return torch.tensor(((x - self.mean) / self.spread).astype(np.float32))
