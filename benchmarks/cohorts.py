"""Public cohorts as plain numbers, for the model benchmarks."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from lifelines import datasets as lifelines_data
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sksurv import datasets as sksurv_data

from survcore.data.examples import EXAMPLES
from survcore.stats.outcome import Outcome

Data = tuple[np.ndarray, Outcome]

PAPER_FILES = {
    "METABRIC": "metabric_IHC4_clinical_train_test.h5",
    "GBSG": "gbsg_cancer_train_test.h5",
    "SUPPORT": "support_train_test.h5",
    "linear": "linear_survival_data.h5",
    "nonlinear": "gaussian_survival_data.h5",
}


def find(folder: Path, name: str) -> Path:
    found = next(folder.rglob(name), None)
    if found is None:
        raise SystemExit(f"{folder} holds no {name}; see docs/benchmarks.md.")
    return found


def paper_split(folder: Path, name: str) -> tuple[Data, Data]:
    """The DeepSurv paper's training and test patients."""
    with h5py.File(find(folder, PAPER_FILES[name])) as file:
        train, test = (
            (part["x"][:].astype(float), Outcome.of(part["t"][:], part["e"][:]))
            for part in (file["train"], file["test"])
        )
    return train, test


def wide_cohort(folder: Path, name: str) -> Data:
    return _numbers(pd.read_csv(find(folder, f"{name}.csv*")), "time", "event")


def example(key: str) -> Data:
    frame, spec = EXAMPLES[key].load(), EXAMPLES[key].spec
    return _numbers(frame.drop(columns=[spec.id] if spec.id else []), spec.time, spec.event)


def small_cohorts() -> dict[str, Data]:
    """The right-censored cohorts with predictors that lifelines and scikit-survival ship. Gaps stay NaN."""
    cohorts = {
        "rossi": _numbers(lifelines_data.load_rossi(), "week", "arrest"),
        "lung": _numbers(lifelines_data.load_lung().drop(columns="inst"), "time", "status"),
        "larynx": _numbers(lifelines_data.load_larynx(), "time", "death"),
        "kidney transplant": _numbers(lifelines_data.load_kidney_transplant(), "time", "death"),
        "leukaemia": _numbers(lifelines_data.load_leukemia(), "t", "status"),
        "ACTG175": example("actg175"),
    }
    for name, load in {
        "GBSG2": sksurv_data.load_gbsg2,
        "WHAS500": sksurv_data.load_whas500,
        "veterans": sksurv_data.load_veterans_lung_cancer,
        "ACTG320": sksurv_data.load_aids,
        "breast cancer genes": sksurv_data.load_breast_cancer,
        "free light chain": sksurv_data.load_flchain,
    }.items():
        frame, y = load()
        # The chapter of the cause of death gives the outcome away.
        cohorts[name] = (_dummies(frame.drop(columns="chapter", errors="ignore")), Outcome.from_target(y))
    return cohorts


def survset_cohorts() -> dict[str, Data]:
    """SurvSet's cohorts with fixed predictors, fewer of those than patients, and 100 patients or more, cut to 2,500."""
    from SurvSet.data import SurvLoader

    loader = SurvLoader()
    listed = loader.df_ds.query("not is_td and n >= 100 and n_ohe + n_num < n")["ds"]
    cohorts = {}
    # These two hold the paper's test patients.
    for name in sorted(set(listed) - {"GBSG2", "support2"}, key=str.lower):
        frame = loader.load_dataset(ds_name=name)["df"].drop(columns="pid").query("time >= 0")
        frame = frame.sample(min(len(frame), 2500), random_state=0)
        cohorts[name] = _numbers(frame.assign(event=frame["event"] > 0), "time", "event")
    return cohorts


def survset_cohort(name: str) -> tuple[np.ndarray, Outcome, int]:
    """A whole SurvSet cohort as SurvHub takes it, and how many columns are numbers: those come first."""
    from SurvSet.data import SurvLoader

    frame = SurvLoader().load_dataset(ds_name=name)["df"].query("time >= 0")
    numbers, levels = frame.filter(regex="^num_").astype(float), frame.filter(regex="^fac_").astype(str)
    x = (numbers.join(pd.get_dummies(levels)) if levels.size else numbers).to_numpy(dtype=float)
    return np.where(np.isnan(x), np.nan, x), Outcome.of(frame["time"], frame["event"] > 0), numbers.shape[1]


def competing_cohorts(folder: Path) -> dict[str, Data]:
    """R survival's cohorts with a competing event, each as `write.csv` saves it."""
    mgus, pbc, breast, waiting = (
        pd.read_csv(find(folder, f"{name}.csv")) for name in ("mgus2", "pbc", "rotterdam", "transplant")
    )
    first = {"time": breast["rtime"], "event": breast["recur"]}
    first["competing"] = (breast["recur"] == 0) & (breast["death"] == 1) & (breast["dtime"] == breast["rtime"])
    return {
        "mgus2, progression": (
            _dummies(mgus[["age", "sex", "hgb", "creat", "mspike"]]),
            Outcome.of(mgus["ptime"], mgus["pstat"], (mgus["pstat"] == 0) & (mgus["death"] == 1)),
        ),
        "pbc, death": (_dummies(pbc.loc[:, "trt":]), Outcome.of(pbc["time"], pbc["status"] == 2, pbc["status"] == 1)),
        "rotterdam, recurrence": (_dummies(breast.loc[:, "age":"chemo"]), Outcome.of(**first)),
        "transplant, transplant": (
            _dummies(waiting[["age", "sex", "abo", "year"]]),
            Outcome.of(waiting["futime"], waiting["event"] == "ltx", waiting["event"].isin(["death", "withdraw"])),
        ),
    }


def stratified_folds(x: np.ndarray, outcome: Outcome, seed: int) -> Iterator[tuple[Data, Data]]:
    """Five pairs of training and test patients, with gaps filled by the training median."""
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(x, outcome.status):
        filled = SimpleImputer(strategy="median", keep_empty_features=True).fit(x[train]).transform(x)
        yield (filled[train], outcome[train]), (filled[test], outcome[test])


# Patients, columns and the true log-risk.
INTRICATE = {
    "two interactions among 80 columns": (1000, 80, lambda x: 0.8 * (x[:, 0] * x[:, 1] - x[:, 2] * x[:, 3])),
    "3 of 150 columns matter": (400, 150, lambda x: 0.6 * (x[:, 0] + x[:, 1] + np.abs(x[:, 2]))),
    "a three-way interaction": (2000, 12, lambda x: np.sign(x[:, :3]).prod(axis=1) + 0.3 * x[:, 3]),
    "rings": (3000, 5, lambda x: 1.5 * np.cos(3 * np.hypot(x[:, 0], x[:, 1]))),
    "the worst of six markers": (1500, 25, lambda x: 1.5 * x[:, :6].max(axis=1) - 2),
}


def simulated_split(name: str) -> tuple[Data, Data]:
    """Training patients, and 10,000 more to test on."""
    (patients, columns, truth), rng = INTRICATE[name], np.random.default_rng(0)
    x = rng.normal(size=(patients + 10_000, columns))
    time, end = rng.exponential(np.exp(-truth(x))), rng.exponential(2, len(x))
    outcome = Outcome.of(np.minimum(time, end), time < end)
    return (x[:patients], outcome[:patients]), (x[patients:], outcome[patients:])


def _numbers(frame: pd.DataFrame, time: str, event: str) -> Data:
    return _dummies(frame.drop(columns=[time, event])), Outcome.of(frame[time], frame[event])


def _dummies(frame: pd.DataFrame) -> np.ndarray:
    x = pd.get_dummies(frame, drop_first=True).to_numpy(dtype=float)
    return np.where(np.isnan(x), np.nan, x)  # R's NA is a signalling NaN, at which NumPy warns.
