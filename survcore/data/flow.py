"""The patient flow: every row of the table is analysed, merged or left out for a reason."""

import numpy as np
import pandas as pd

from survcore.arrays import Bools
from survcore.data.intake import Intake
from survcore.data.outcome.endings import Endings
from survcore.errors import InputError
from survcore.messages import counted, listing, quoted, quoted_list
from survcore.questions import Answer
from survcore.stats.outcome import CENSORED, COMPETING, EVENT
from survcore.tables.values import number_columns

_ENDINGS = {
    EVENT: "Patients with the event",
    COMPETING: "Patients with a competing event",
    CENSORED: "Patients censored",
}

# Those left out are mostly of one status if they outnumber the others this many times, and are more than a handful...
_OUTNUMBER, _HANDFUL, _SMALL_SHARE = 4, 5, 0.1
_MANY = 10  # ...or if this many are lost, at over twice the others' rate
_FILLS_THE_GAPS = 0.8
_MOST_OFFERED = 3


def flow_table(rows: int, removed: dict[str, int], analysed: Endings) -> pd.DataFrame:
    """The rows less those `removed` are the patients analysed, who in turn are the sum of the lines below them."""
    steps = {"Rows in the table": rows} | {step: count for step, count in removed.items() if count}
    steps["Patients analysed"] = len(analysed.time)
    for status, patients in _ENDINGS.items():
        causes = pd.Series(analysed.cause[analysed.status == status]).value_counts()
        steps |= {f"{patients}: {cause}": count for cause, count in causes.items()}
    return pd.DataFrame({"Step": list(steps), "Count": list(steps.values())})


def refuse_no_events(analysed: Endings, removed: dict[str, int], intake: Intake) -> None:
    spec = intake.spec
    if not (analysed.status == EVENT).any():
        why = listing(f"{step[0].lower()}{step[1:]}: {count:,}" for step, count in removed.items() if count)
        among = f"among the {counted(len(analysed.time), 'usable patient')}" + (f" ({why})" if why else "")
        raise InputError(
            f"There are no events {among}, so there is nothing to learn from. Check the time column "
            f"{quoted(spec.time)}, the status column {quoted(spec.event)} and which value is the event."
        )
    if not analysed.time.any():
        raise InputError(f"Every time in column {quoted_list(spec.time_columns)} is zero. Choose another column.")


def ask_about_losses(frame: pd.DataFrame, endings: Endings, lost: Bools, reasons: pd.Series, intake: Intake) -> None:
    """Ask before losing patients of mainly one status to gaps in the table. `reasons` has one for each of them."""
    if intake.spec.accept_dropped or not lost.any():
        return
    sides = {"had the event": endings.status == EVENT, "did not have the event": endings.status == CENSORED}
    counts = {who: int((lost & side).sum()) for who, side in sides.items()}
    shares = {who: counts[who] / max(1, side.sum()) for who, side in sides.items()}
    for who, others in zip(sides, reversed(sides), strict=True):
        count, share = counts[who], shares[who]
        mostly = count >= _OUTNUMBER * counts[others] and (count >= _HANDFUL or (count > 1 and share >= _SMALL_SHARE))
        if mostly or (count >= _MANY and share > 2 * shares[others] + _SMALL_SHARE):
            why = listing(f"{reason.lower()}: {count:,}" for reason, count in reasons.value_counts().items())
            answers = [
                Answer(f"their time is in {quoted(name)}", {"time_fallbacks": (name,)})
                for name in _fillers(frame, lost & np.isnan(endings.time), intake)
            ]
            intake.ask(
                "accept_dropped",
                f"{counted(int(lost.sum()), 'patient')} would be left out ({why}; rows {listing(frame.index[lost])}), "
                f"and {count:,} of them {who}. That would bias every risk. Their time may be in another column.",
                [*answers, Answer("leave them out all the same", {"accept_dropped": True})],
                intake.spec.time_columns,
                frame.index[lost],
            )
            return


def _fillers(frame: pd.DataFrame, untimed: Bools, intake: Intake) -> list[str]:
    """The columns, of the time's own type, that are filled where it is not and mostly nowhere else."""
    if not untimed.any():
        return []
    alike = frame.loc[:, number_columns(frame) == (intake.spec.start is None)].notna()
    fills = (alike[untimed].mean() >= _FILLS_THE_GAPS) & (alike[~untimed].mean() < _FILLS_THE_GAPS)
    return [name for name in alike.columns[fills] if name not in intake.spec.outcome_columns][:_MOST_OFFERED]
