"""One patient's interval against 30 bootstrap refits and the true risk. Run: python -m benchmarks.intervals"""

from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

import survcore
from survcore.data.cohort import build_cohort
from survcore.data.examples import EXAMPLES
from survcore.runs.instability import REFITS, refit
from survcore.runs.workflow import run_cohort
from survcore.stats.estimate import Z95
from survcore.stats.outcome import Outcome

HORIZON, NEW_PATIENTS, RESAMPLED = 1.0, 200, 3
# Lower seeds chose the interval's constants.
FIRST_SEED = 300
STEP = 0.01
CLOCK = np.arange(0, 5, STEP)


def straight(x, time):
    return 0.6 * x[:, :1] - 0.4 * x[:, 1:2] + 0.4 * (x[:, 2:3] > 0) + 0.2 * x[:, 3:4] + 0 * time


def diffuse(x, time):
    return 0.8 * x.sum(axis=1, keepdims=True) / np.sqrt(x.shape[1]) + 0 * time


def bent(x, time):
    return straight(x, time) + 0.25 * x[:, 1:2] ** 2 + 0.4 * x[:, :1] * x[:, 3:4] - 0.25


def above_threshold(x, time):
    return straight(x, time) + 0.6 * (x[:, 2:3] > 0) * x[:, 4:5]


def tangled(x, time):
    return straight(x, time) + 0.12 * (x[:, :4] * x[:, 4:8]).sum(axis=1, keepdims=True)


def worst_of_three(x, time):
    return 0.9 * x[:, :3].max(axis=1, keepdims=True) - 0.7 + 0 * time


def crossing(x, time):
    return straight(x, time) + 0.6 * x[:, 4:5] * np.tanh(3 * (0.6 - time))


@dataclass(frozen=True)
class Truth:
    """`factors` hidden causes, if any, make the columns correlated, as those of images are."""

    log_risk: Callable = straight
    patients: int = 600
    columns: int = 8
    factors: int = 0
    competing: bool = False
    late: bool = False

    def draw(self, patients, seed):
        """Predictors, their outcome, and each patient's true risk within the horizon."""
        rng = np.random.default_rng(seed)
        hidden = rng.normal(size=(patients, self.factors or self.columns))
        x = hidden
        if self.factors:
            loadings = np.random.default_rng(0).normal(size=(self.factors, self.columns)) / self.factors**0.5
            x = hidden @ loadings + rng.normal(size=(patients, self.columns))
        first = rng.integers(150, size=patients) * self.late
        steps = np.arange(len(CLOCK))
        event = 0.4 * np.exp(self.log_risk(hidden, CLOCK[None])) * STEP * (steps >= first[:, None])
        other = 0.3 * self.competing * np.exp(0.7 * hidden[:, 5:6]) * STEP * (steps >= first[:, None])
        hazard = np.cumsum(event + other, axis=1)
        share = event / np.maximum(event + other, 1e-300)
        incidence = np.cumsum(-np.diff(np.exp(-hazard), prepend=1) * share, axis=1)
        each = np.arange(patients)
        ended = (hazard < rng.exponential(size=(patients, 1))).sum(axis=1)
        last = np.minimum(ended, first + rng.integers(50, 350, size=patients))
        status = (ended == last) * np.where(rng.random(patients) < share[each, last], 1, 2)
        outcome = Outcome(CLOCK[last] + STEP * rng.random(patients), status, CLOCK[first] if self.late else None)
        frame = pd.DataFrame(x, columns=[f"x{place}" for place in range(self.columns)])
        return frame, outcome, incidence[each, first + round(HORIZON / STEP) - 1]

    def cohort(self, seed):
        """The intake is passed by, so that the entry is no column."""
        frame, outcome, _ = self.draw(self.patients, seed)
        table = frame.assign(time=outcome.time, event=outcome.event * 1)
        spec = survcore.CohortSpec(time="time", event="event", predictors=tuple(frame), core=())
        return replace(build_cohort(table, spec), outcome=outcome)


PUBLISHED = {
    **dict.fromkeys(["early_stopping", "blend", "calibrate", "time_varying"], False),
    **dict.fromkeys(["input_dropout", "l1_penalty", "n_bends", "averaging"], 0),
    **{"activation": "relu", "learning_rate": 0.001},
}
CASES = {
    "Cox": (Truth(), "cox", {}),
    "Cox, 150 patients": (Truth(patients=150), "cox", {}),
    "Cox, competing event": (Truth(competing=True), "cox", {}),
    "Cox, late entry": (Truth(late=True), "cox", {}),
    "Cox, crossing curves": (Truth(crossing), "cox", {"time_varying": "auto"}),
    "Cox, interactions": (Truth(bent), "cox", {}),
    "Cox, 60 columns, 4 with an effect": (Truth(columns=60), "cox", {}),
    "Cox, 40 columns, each with a weak effect": (Truth(diffuse, columns=40), "cox", {}),
    "Cox, 400 correlated columns": (Truth(columns=400, factors=10, patients=300), "cox", {}),
    "Cox, 1,000 columns, 4 with an effect": (Truth(columns=1000, patients=400), "cox", {}),
    "DeepSurv": (Truth(), "deepsurv", {}),
    "DeepSurv, interactions": (Truth(bent), "deepsurv", {}),
    "DeepSurv unblended, interactions": (Truth(bent), "deepsurv", {"blend": False, "time_varying": False}),
    "DeepSurv as published, 500 epochs": (Truth(), "deepsurv", PUBLISHED),
    "DeepSurv, crossing curves": (Truth(crossing), "deepsurv", {}),
    "DeepSurv, 3,000 patients, interactions": (Truth(bent, patients=3000), "deepsurv", {}),
    "DeepSurv, an effect above a threshold only": (Truth(above_threshold, patients=1000), "deepsurv", {}),
    "DeepSurv, four weak interactions": (Truth(tangled), "deepsurv", {}),
    "DeepSurv, the worst of three markers": (Truth(worst_of_three, patients=1500), "deepsurv", {}),
    "DeepSurv, 3,000 patients": (Truth(patients=3000), "deepsurv", {}),
    "DeepSurv, competing event and late entry": (Truth(competing=True, late=True), "deepsurv", {}),
    "DeepSurv, 1,000 columns, 4 with an effect": (Truth(columns=1000, patients=400), "deepsurv", {}),
    "Autoencoder": (Truth(), "autoencoder", {}),
    "Autoencoder, 400 correlated columns": (Truth(columns=400, factors=10, patients=300), "autoencoder", {}),
}


def trained(cohort, model, settings):
    plan = survcore.Plan(cohort=cohort.spec, model=model, settings=settings, validation={"scheme": "none"})
    return run_cohort(cohort, plan)


def limits(model, frame, entry, horizon=HORIZON):
    return model.interval_encoded(model.encode(frame), entry, [horizon], since_entry=True)[..., 0]


def coverage(truth, model, settings, cohorts):
    """Over new patients and training cohorts, the share of true risks inside the interval."""
    frame, outcome, risk = truth.draw(NEW_PATIENTS, seed=999)
    results = (trained(truth.cohort(FIRST_SEED + number), model, settings) for number in range(cohorts))
    found = [limits(result.model, frame, outcome.entry) for result in results]
    low, high = np.swapaxes(found, 0, 1)
    return np.mean((low <= risk) & (risk <= high))


def against_bootstrap(result, frame, entry, horizon=HORIZON):
    """The median ratio of the interval's width to 2 · 1.96 standard deviations of the refits' risks."""
    refits = (refit(result, result.plan.model, number) for number in range(REFITS))
    risks = [each.predict_encoded(each.encode(frame), entry).since_entry().risk([horizon])[:, 0] for each in refits]
    low, high = limits(result.model, frame, entry, horizon)
    return np.median((high - low) / (2 * Z95 * np.std(risks, axis=0, ddof=1)))


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=10, help="training cohorts for the coverage of each case")
    parser.add_argument("--only", default="", help="run the cases whose name holds this")
    args = parser.parse_args()
    print("| case | width ÷ the bootstrap's | true risk covered |\n| --- | --- | --- |")
    for name, (truth, model, settings) in CASES.items():
        if args.only in name:
            frame, outcome, _ = truth.draw(NEW_PATIENTS, seed=999)
            results = (trained(truth.cohort(FIRST_SEED + number), model, settings) for number in range(RESAMPLED))
            ratio = np.mean([against_bootstrap(result, frame, outcome.entry) for result in results])
            print(f"| {name} | {ratio:.2f} | {coverage(truth, model, settings, args.cohorts):.0%} |", flush=True)
    for key, model in product(("gbsg2", "lung", "actg175"), ("cox", "deepsurv")):
        if args.only in f"{key}, {model}":
            example = EXAMPLES[key]
            result = trained(build_cohort(example.load(), example.spec), model, {})
            ratio = against_bootstrap(result, result.cohort.predictors, None, result.model.horizon)
            print(f"| {key}, {result.model.title} | {ratio:.2f} | not known |", flush=True)


if __name__ == "__main__":
    main()
