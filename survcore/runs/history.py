"""The course of a training or a search, as figures."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from survcore.figure import Axis, Curve, Figure, Points
from survcore.progress import Epoch, Event, Trial

# By term: the figure's title, its axis, and how to read it.
_TERMS = {
    "loss": ("Loss", "Loss", "Lower is better. When the validation line turns up, the network has begun to memorise."),
    "c": ("C-index", "C-index", "How well validation patients are ranked. It guides training and is not the result."),
    "cox": ("Survival term", "Cox loss per event", "The part of the loss that comes from predicting survival."),
    "reconstruction": ("Reconstruction term", "Mean squared error", "The part that comes from rebuilding the input."),
}


def history_of(events: Iterable[Event]) -> dict[str, list[float]]:
    """Each term by epoch as in `Result.history`, and under "epoch" their numbers, as a long log skips some."""
    epochs = [event.values | {"epoch": event.epoch} for event in events if isinstance(event, Epoch)]
    terms = dict.fromkeys(term for values in epochs for term in values)
    return {term: [values.get(term, np.nan) for values in epochs] for term in terms}


def trials_of(events: Iterable[Event]) -> list[Trial]:
    """The latest state of each trial."""
    latest = {event.number: event for event in events if isinstance(event, Trial)}
    return [latest[number] for number in sorted(latest)]


def history_figures(history: Mapping[str, Sequence[float]]) -> list[Figure]:
    """A figure for each term. The Cox term has its own only where it isn't the whole loss."""
    figures = []
    for term, (title, label, help) in _TERMS.items():
        series = {"Training": history.get(term), "Validation": history.get(f"validation_{term}")}
        curves = [
            Curve(name, np.array(history.get("epoch", range(1, len(values) + 1))), np.array(values), colour=colour)
            for colour, (name, values) in enumerate(series.items())
            if values is not None
        ]
        if curves and (term != "cox" or "reconstruction" in history):
            figures.append(Figure(title, help, Axis("Epoch"), Axis(label), curves=curves))
    return figures


def trials_figure(trials: Sequence[Trial]) -> Figure:
    def points(name: str, state: str, colour: int) -> Points:
        chosen = [trial for trial in trials if trial.state == state]
        numbers, scores = [trial.number + 1 for trial in chosen], [trial.score for trial in chosen]
        return Points(name, np.array(numbers, dtype=float), np.array(scores, dtype=float), colour=colour)

    failed = sum(trial.state == "failed" for trial in trials)
    return Figure(
        "Trials",
        "Each point is one choice of settings; the most promising train for longer. These scores are not the result.",
        Axis("Trial"),
        Axis("Validation C-index"),
        points=[points("Tried briefly", "screened", 0), points("Trained in full", "complete", 1)],
        note=f"{failed} diverged, and are left out." if failed else "",
    )
