"""Simulations that hold the validation to its claims. Run: python -m benchmarks.honesty [--size 0.1] [--only NAME]"""

from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks import follow_up
from survcore.data.spec import CohortSpec
from survcore.evaluation.standings import wins_on
from survcore.parallel import run_tasks
from survcore.report.findings import findings_of
from survcore.report.validation import validate
from survcore.runs.plan import Plan
from survcore.runs.workflow import run
from survcore.stats.concordance import concordance

TRUTHS = {
    "noise": lambda x: np.zeros(len(x)),
    "linear": lambda x: 0.7 * x[:, 0] - 0.4 * x[:, 1] + 0.2 * x[:, 2],
    "curved": lambda x: 0.7 * x[:, 0] + 0.6 * np.abs(x[:, 1]) + 0.3 * x[:, 0] * x[:, 2],
    "count": lambda x: 0.6 * np.log1p(np.floor(np.expm1(1.4 * x[:, 0].clip(min=0)))) - 0.4 * x[:, 1],
    "interaction": lambda x: x[:, 0] * x[:, 1],
}
FRESH_PATIENTS = 5000
EXTERNAL_TRAINING = 20_000


@dataclass(frozen=True)
class Claim:
    """The mean of one figure over a study's runs must lie from `low` to `high`."""

    label: str
    figure: str
    low: float
    high: float


@dataclass(frozen=True)
class Study:
    truth: str
    patients: int
    columns: int
    runs: int
    claims: tuple[Claim, ...]
    plan: dict = field(default_factory=dict)
    recorded: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table
    followed: Callable = follow_up.plain
    external: bool = False  # the model learns from `EXTERNAL_TRAINING` patients, and is validated on the study's


def as_counts(table: pd.DataFrame) -> pd.DataFrame:
    """The predictor that matters most as a count like that of positive nodes: half are zero, and a few over 30."""
    return table.assign(x0=np.floor(np.expm1(1.4 * table.x0.clip(lower=0))))


def with_wild_cell(table: pd.DataFrame) -> pd.DataFrame:
    """The predictor that matters most as an age, of which one was typed as a date."""
    return table.assign(x0=(60 + 10 * table.x0).where(table.index > 0, 20190312))


CHANCE = Claim("mean C", "harrell_c", 0.48, 0.52)
HARMLESS = Claim("mean IPA", "ipa", -0.02, 1)
NO_FALSE_WIN = Claim("claims a win over Cox", "win", 0, 0.05)
NO_FALSE_GAIN = Claim("claims a gain from them", "gain", 0, 0.05)
KEEP_ALL = CohortSpec(time="time", event="event", keep_all_values=True)
COVERS = Claim("interval covers the fresh C", "covered", 0.9, 1)
SLOPE = Claim("mean calibration slope", "calibration_slope", 0.9, 1.1)
RARELY_FAULTED = Claim("faults the risks", "faulted", 0, 0.1)
FAULTED = Claim("faults the risks", "faulted", 0.9, 1)
RIGHT = (Claim("mean observed/expected", "observed_expected", 0.95, 1.05), SLOPE, RARELY_FAULTED)
COMPETING = {"cohort": {"time": "time", "event": "event", "event_values": [1], "competing": [2]}}
ENTRY = {"cohort": {"time": "time", "event": "event", "entry": "entry"}}
SITES = {"cohort": {"time": "time", "event": "event", "exclude": ["centre"]}}
COX = {"model": "cox"}
STUDIES = {
    "noise": Study("noise", 200, 10, 40, (CHANCE, HARMLESS, NO_FALSE_WIN)),
    "wide noise": Study("noise", 200, 1000, 20, (CHANCE, HARMLESS), {"model": "autoencoder"}),
    "noise, searched": Study("noise", 200, 10, 20, (CHANCE, HARMLESS), {"tune": True, "settings": {"n_trials": 5}}),
    "small linear": Study("linear", 150, 5, 200, (COVERS, NO_FALSE_WIN)),
    "linear": Study("linear", 600, 8, 20, (SLOPE, NO_FALSE_WIN)),
    "curved": Study("curved", 600, 8, 20, (SLOPE,)),
    "interaction": Study("interaction", 600, 5, 10, (Claim("claims a win over Cox", "win", 0.9, 1),)),
    "skewed count": Study("count", 1000, 5, 100, (NO_FALSE_WIN,), recorded=as_counts),
    "wild cell": Study("linear", 1000, 5, 100, (NO_FALSE_WIN,), {"cohort": KEEP_ALL}, with_wild_cell),
    "useless columns": Study("linear", 400, 8, 100, (NO_FALSE_GAIN,), {"compare_without": ["x3", "x4", "x5"]}),
    "right model": Study("linear", 1500, 8, 50, RIGHT),
    "right model, external": Study("linear", 600, 8, 200, RIGHT, COX, external=True),
    "competing": Study("linear", 1500, 5, 50, RIGHT, COMPETING, followed=follow_up.competing),
    "competing, external": Study(
        "linear", 600, 5, 200, RIGHT, COMPETING | COX, followed=follow_up.competing, external=True
    ),
    "late entry": Study("linear", 1500, 5, 50, RIGHT, ENTRY, followed=follow_up.late_entry),
    "crossing": Study("linear", 1500, 5, 50, RIGHT, followed=follow_up.crossing),
    "crossing, Cox": Study("linear", 1500, 5, 20, (FAULTED,), COX, followed=follow_up.crossing),
    "follow-up by hospital": Study("linear", 1500, 5, 50, RIGHT, COX, followed=follow_up.by_hospital),
    "the same, past its end": Study(
        "linear", 1500, 5, 50, RIGHT, COX | {"horizon": 2.0}, followed=follow_up.by_hospital
    ),
    "follow-up by risk": Study("linear", 1500, 5, 50, RIGHT, COX, followed=follow_up.by_risk),
    "sites, at random": Study(
        "noise", 1200, 5, 10, (Claim("warns of sites", "warned", 1, 1),), SITES, followed=follow_up.many_sites
    ),
    "sites, split by site": Study(
        "noise",
        1200,
        5,
        40,
        (CHANCE, NO_FALSE_WIN, Claim("claims to beat chance", "ranks", 0, 0.1)),
        SITES | {"validation": {"column": "centre"}},
        followed=follow_up.many_sites,
    ),
}


def cohort(
    rng: np.random.Generator, patients: int, columns: int, truth: Callable, followed: Callable = follow_up.plain
) -> pd.DataFrame:
    """Normal predictors, and the follow-up that their log-risk gives."""
    x = rng.normal(size=(patients, columns))
    return followed(rng, x, truth(x))


def one_run(first_seed: int, job: tuple[str, int]) -> dict[str, float]:
    name, number = job
    study, rng = STUDIES[name], np.random.default_rng([first_seed, list(STUDIES).index(name), number])
    plan = Plan(**{"cohort": CohortSpec(time="time", event="event"), "seed": number, "horizon": 1.0} | study.plan)
    table = study.recorded(cohort(rng, study.patients, study.columns, TRUTHS[study.truth], study.followed))
    if study.external:
        training = cohort(rng, EXTERNAL_TRAINING, study.columns, TRUTHS[study.truth], study.followed)
        result = run(training, plan.but(validation={"scheme": "none"}))
        findings = validate(result.model, table)
    else:
        findings = findings_of(result := run(table, plan))
    measures = findings.review.measures[plan.model]
    figures = {key: found.estimate for key, found in measures.items()}
    if COVERS in study.claims:
        fresh = cohort(rng, FRESH_PATIENTS, study.columns, TRUTHS[study.truth])
        fresh_c = concordance(fresh.time, fresh.event, result.model.predict(fresh)).estimate
        figures["covered"] = measures["harrell_c"].low <= fresh_c <= measures["harrell_c"].high
    if NO_FALSE_GAIN in study.claims:
        figures["gain"] = bool(wins_on(findings.review, "without"))
    said = findings.verdict
    figures |= {"faulted": said.risks == "off", "ranks": said.ranking == "better than chance"}
    return figures | {"win": said.against_cox.startswith("better"), "warned": bool(findings.cautions)}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1.0, help="the share of each study's runs to do")
    parser.add_argument("--only", action="append", choices=list(STUDIES), help="one study; repeatable")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    print("| Study | Patients × columns | Runs | Figure | Found ± standard error | Target | Met |")
    print("| --- " * 7 + "|")
    for name in args.only or STUDIES:
        study = STUDIES[name]
        jobs = [(name, number) for number in range(max(2, round(args.size * study.runs)))]
        runs = pd.DataFrame([figures for _, figures in run_tasks(one_run, args.seed, jobs, args.workers)], dtype=float)
        for claim in study.claims:
            found = runs[claim.figure]
            print(
                f"| {name} | {study.patients} × {study.columns:,} | {found.count()} | {claim.label} "
                f"| {found.mean():.3f} ± {found.sem():.3f} | {claim.low:g} to {claim.high:g} "
                f"| {'yes' if claim.low <= found.mean() <= claim.high else '**no**'} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
