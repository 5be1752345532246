"""The course of a training or a search, as figures and as a share done."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from survcore.figure import Axis, Curve, Figure, Points
from survcore.progress import Cell, Epoch, Event, Step, Trial

# Of the time that a tuned model takes, before its last fit.
_SEARCH_SHARE = 0.9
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


def progress_of(events: Sequence[Event]) -> tuple[float, str]:
    """The share done, and words for it. Within a step, the latest epoch or trial counts as part of one."""
    step = next((event for event in reversed(events) if isinstance(event, Step)), Step("Starting", 0, 1))
    part, words = 0.0, f"{step.label}: {step.done} of {step.total} parts done" if step.done else f"{step.label}…"
    tried = len(trials_of(events))
    match events[-1] if events else None:
        case Epoch(epoch, total):
            before = _SEARCH_SHARE if tried else 0
            part, words = before + (1 - before) * epoch / total, f"{step.label}: epoch {epoch}"
        case Trial(total=total):
            part = _SEARCH_SHARE * tried / total
            words = f"Searching: trial {tried} of {total}" if tried < total else "Searching: the best trials train on"
        case Cell():
            words = f"{sum(isinstance(event, Cell) for event in events)} settings compared"
    return min(1.0, (step.done + part) / max(step.total, 1)), words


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
        points=[points("Tried briefly", "screened", 0), points("Trained longest", "complete", 1)],
        note=f"{failed} diverged, and are left out." if failed else "",
    )
