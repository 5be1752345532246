"""The findings for other programs: the measures as plain data, and each held-out prediction."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from survcore.evaluation.comparison import same_splits
from survcore.evaluation.figures.risk_groups import patient_groups
from survcore.evaluation.influence import NotEstimable
from survcore.evaluation.review import Review
from survcore.evaluation.standings import wins_on
from survcore.report.findings import Findings
from survcore.stats.estimate import Estimate


def held_out_predictions(review: Review) -> pd.DataFrame:
    """One row for each time that a patient was held out.

    `time` counts from the patient's entry. Log-risks are comparable only within a split.
    """
    held_out, entry = review.main, review.cohort.outcome.entry
    columns = {
        "id" if review.cohort.spec.id else "row": review.cohort.ids[held_out.rows],
        "split": pd.Categorical.from_codes(held_out.fold, [fold.label for fold in held_out.folds]),
        "time": held_out.observed.time,
        "event": held_out.observed.event.astype(int),
        **({"competing": held_out.observed.competing.astype(int)} if review.cohort.outcome.has_competing else {}),
        **({} if entry is None else {"entry": entry[held_out.rows]}),
        "risk_group": patient_groups(review)[np.searchsorted(held_out.patients, held_out.rows)],
    }
    for name in (name for name in review.titles | review.rivals if same_splits(held_out, review.held_out[name])):
        columns[f"{name}_log_risk"] = review.held_out[name].score
        columns[review.caveated(f"{name}_risk_at_{review.horizon:g}")] = review.held_out[name].risk(review.horizon)
    return pd.DataFrame(columns).iloc[np.argsort(held_out.rows, kind="stable")]


def metrics_of(findings: Findings) -> dict[str, Any]:
    """The contents of metrics.json. "validation", "verdict" and "digest" also tell a folder of ours from others."""
    review, verdict = findings.review, findings.verdict
    found = {
        "patients": len(review.cohort),
        "events": review.cohort.outcome.events,
        "validation": findings.scheme,
        "horizon": review.horizon,
        "time_unit": review.cohort.spec.time_unit,
        "digest": review.cohort.digest,
        "verdict": {"text": str(verdict)} | {key: getattr(verdict, key) for key in ("ranking", "risks", "against_cox")},
        "models": {name: _plain(measures) for name, measures in findings.contest.measures.items()},
    }
    optional = {
        "competing_events": int(review.cohort.outcome.competing.sum()),
        "caveat": review.caveat,
        "risk_groups": review.risk_groups and asdict(review.risk_groups),
        "cautions": list(findings.cautions),
        "censoring_groups": review.held_out and review.main.follow_up and list(review.main.follow_up.names),
        "proportional_hazards": _proportionality(review),
        "same_patients_as_training": review.seen,
        "shares_patients_with_training": review.flattered,
        "c_difference_from_cox": review.gain and _numbers(review.gain),
        "comparison": review.opponents and _comparison(findings),
        "optimism": {
            name: asdict(one) | {"corrected": one.corrected}
            for name, one in findings.optimism.items()
            if np.isfinite(one.corrected)
        },
        "recalibrated": findings.recalibrated and _plain(findings.recalibrated[1].measures["recalibrated"]),
    }
    return found | {key: value for key, value in optional.items() if value}


def _comparison(findings: Findings) -> dict[str, Any]:
    contest, test = findings.contest, findings.likelihood_ratio
    return {
        "threshold": contest.threshold,
        "differences": {name: _plain(found) for name, found in contest.differences.items()},
        "wins_on": {name: wins_on(findings.review, name) for name in contest.differences},
        "net_benefit": {name: _numbers(found) for name, found in contest.net_benefits.items()},
    } | ({"likelihood_ratio_test": test._asdict()} if test else {})


def _proportionality(review: Review) -> dict[str, Any]:
    try:
        tests = review.proportionality.tests
    except NotEstimable:
        return {}
    return {name: {"chi_squared": one.chi_squared, "df": one.freedom, "p": one.p_value} for name, one in tests.items()}


def _plain(measures: dict[str, Estimate]) -> dict[str, Any]:
    return {name: _numbers(estimate) for name, estimate in measures.items()}


def _numbers(estimate: Estimate) -> dict[str, Any]:
    return {key: value for key, value in asdict(estimate).items() if key != "reason" or value}
