"""The door through which model files and results of format 1 enter. Nothing behind it knows of that format."""

from typing import Any

import numpy as np

from survcore.arrays import Arrays, prefixed, under
from survcore.formats import upgraded_plan, upgraded_settings, upgraded_spec
from survcore.models.formula import Bends, Chain, Clip, Formula, Linear, Scale, Splines
from survcore.models.predictor import CauseModel, CodePredictor, CoxPredictor, HazardPredictor
from survcore.parts import describe
from survcore.stats.breslow import Baseline
from survcore.stats.hazards import CauseHazard, HazardPrediction, Timeline
from survcore.stats.periods import Periods
from survcore.stats.prediction import CurvePrediction
from survcore.stats.recalibration import Recalibration

Stored = dict[str, Any]
_TITLES = {"deepsurv": "DeepSurv", "autoencoder": "Autoencoder", "cox": "Cox"}


def upgraded(kind: str, stored: Stored, arrays: Arrays) -> tuple[Stored, Arrays]:
    """The description and arrays of a "model" or a "result", as they are written now."""
    return {"model": _model, "result": _result}[kind](stored, arrays)


def _timeline(baseline: Baseline) -> Timeline:
    return Timeline(float(np.median(baseline.times)), baseline.last_time, np.empty(0))


def _model(stored: Stored, arrays: Arrays) -> tuple[Stored, Arrays]:
    name, settings, learnt = stored["model"], stored["settings"], under("estimator.", arrays)
    baseline = Baseline(**under("baseline.", arrays), last_time=stored["last_time"])
    recalibrations: tuple[Recalibration, ...] = ()
    # The baseline from before a recalibration was not kept, and is not used.
    if done := stored["recalibration"]:
        recalibrations = (
            Recalibration((done["slope"],), (baseline,), _timeline(baseline), done["patients"], done["events"]),
        )
    observed = 1 - arrays["cohort_curve.survival"][None, None]
    parts, new_arrays = describe(
        {
            "predictor": _predictor(name, settings, learnt, baseline),
            "recalibrations": recalibrations,
            "cohort_curve": CurvePrediction(arrays["cohort_curve.times"], observed, np.zeros(1), baseline.last_time),
        }
    )
    blend = f" blended with {learnt['cox.share'].item():.0%} Cox" if settings.get("blend") else ""
    facts = {key: stored[key] for key in ("seed", "patients", "events", "horizon", "encoder")} | {
        "name": name,
        "title": _TITLES[name],
        "full_title": _TITLES[name] + blend,
        "settings": upgraded_settings(settings),
        "spec": upgraded_spec(stored["cohort"]),
        "entries": (),
        "uncertainty": None,
        "verdict": "",
    }
    return facts | parts, new_arrays | prefixed("encoder.", under("encoder.", arrays))


def _predictor(name: str, settings: Stored, learnt: Arrays, baseline: Baseline) -> HazardPredictor:
    def causes(*terms: Chain) -> tuple[tuple[CauseModel], Timeline]:
        return (CauseModel(Formula(terms), Periods.one(), baseline),), _timeline(baseline)

    def layer(layer_name: str, activation: str | None = None) -> Linear:
        weight, bias = (learnt[f"network.{layer_name}.{part}"] for part in ("weight", "bias"))
        return Linear(weight, bias.mT, activation)

    if name == "cox":
        return CoxPredictor(*causes(_regression(learnt)), learnt["covariance"])
    cox = under("cox.", learnt)
    blend = [(Clip(*cox["limits"].reshape(2, -1)), *_regression(cox))] if settings["blend"] else []
    scale = Scale(learnt["scaler.centre"], learnt["scaler.factor"], 2.0 if name == "deepsurv" else None)
    if name == "deepsurv":
        depth = len(settings["hidden_layer_sizes"])
        hidden = [layer(f"layers.{place}", settings["activation"]) for place in range(depth)]
        network = (scale, Bends(**under("bends.", learnt)), *hidden, layer(f"layers.{depth}"))
        return HazardPredictor(*causes(network, *blend))
    encoder = (scale, layer("hidden", "relu"), layer("code", "relu"))
    decoder = (layer("widen", "relu"), layer("rebuild"))
    return CodePredictor(*causes((*encoder, layer("risk")), *blend), scale, encoder, decoder)


def _regression(learnt: Arrays) -> Chain:
    return (
        Scale(learnt["centre"], learnt["factor"]),
        Splines(learnt["curved"], learnt["knots"], learnt["mixing"]),
        Linear(learnt["coef"][None, None], np.zeros((1, 1, 1))),
    )


def _result(stored: Stored, arrays: Arrays) -> tuple[Stored, Arrays]:
    def fold(facts: Stored, own: Arrays) -> Stored:
        baseline = Baseline(own["times"], own["log_hazard"], facts["last_time"])
        hazard = CauseHazard(own["log_risk"][:, None], Periods.one(), baseline)
        return {
            "rows": own["rows"],
            "prediction": HazardPrediction((hazard,), _timeline(baseline)),
            "label": facts["label"],
        }

    folds, new_arrays = describe(
        {
            name: [fold(facts, under(f"{name}.{number}.", arrays)) for number, facts in enumerate(each)]
            for name, each in stored["folds"].items()
        }
    )
    return stored | {"plan": upgraded_plan(stored["plan"]), "folds": folds}, new_arrays
