"""A cohort on disk: JSON, and NumPy arrays that load without pickle."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from survcore.data.cohort import Cohort
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.files import write_atomically
from survcore.formats import FORMAT, upgraded_spec
from survcore.stats.outcome import Outcome
from survcore.tables.values import number_columns, with_columns

_FRAMES = ("predictors", "others")


def save_cohort(cohort: Cohort, folder: str | Path) -> None:
    """The description is written last, so a cohort that has one is whole."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    outcome = cohort.outcome
    arrays = {"time": outcome.time, "event": outcome.status, "groups": cohort.groups}
    arrays |= {} if outcome.entry is None else {"entry": outcome.entry}
    frames = {}
    for part in _FRAMES:
        frame = getattr(cohort, part)
        categories = {name: frame[name].array for name in frame.columns[~number_columns(frame)]}
        coded = with_columns(frame, {name: each.codes for name, each in categories.items()})
        arrays[part] = coded.to_numpy(np.float64)
        levels = {name: each.categories.tolist() for name, each in categories.items()}
        frames[part] = {"names": frame.columns.tolist(), "levels": levels}
    np.savez(folder / "cohort.npz", allow_pickle=False, **arrays)
    description = {
        "format": FORMAT,
        "frames": frames,
        "ids": cohort.ids.tolist(),
        "spec": cohort.spec.model_dump(mode="json"),
        "tables": {part: getattr(cohort, part).to_dict("list") for part in ("flow", "dropped")},
        "plain": {part: getattr(cohort, part) for part in ("left_out", "kinds", "notes", "name", "copies")},
        "giveaways": cohort.giveaways,
    }
    write_atomically(folder / "cohort.json", json.dumps(description).encode())


def load_cohort(folder: str | Path) -> Cohort:
    description = json.loads((Path(folder) / "cohort.json").read_bytes())
    if description["format"] > FORMAT:
        raise InputError("This run was saved by a newer version of survcore. Upgrade to open it.")
    spec = upgraded_spec(description["spec"]) if description["format"] == 1 else description["spec"]
    with np.load(Path(folder) / "cohort.npz", allow_pickle=False) as arrays:
        frames = {part: _frame(arrays[part], **description["frames"][part]) for part in _FRAMES}
        outcome, groups = Outcome(arrays["time"], arrays["event"], arrays.get("entry")), arrays["groups"]
    return Cohort(
        outcome=outcome,
        ids=np.array(description["ids"], dtype=object),
        groups=groups,
        spec=CohortSpec.model_validate(spec),
        giveaways=tuple(description.get("giveaways", ())),
        **frames,
        **{part: pd.DataFrame(table) for part, table in description["tables"].items()},
        **description["plain"],
    )


def _frame(values: np.ndarray, names: list[str], levels: dict[str, list[str]]) -> pd.DataFrame:
    frame = pd.DataFrame(values, columns=pd.Index(names, dtype=object), copy=False)
    return with_columns(
        frame, {name: pd.Categorical.from_codes(frame[name].astype(int), each) for name, each in levels.items()}
    )
