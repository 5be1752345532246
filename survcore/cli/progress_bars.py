"""Progress on the terminal."""

from contextlib import AbstractContextManager
from typing import Any

from tqdm import tqdm

from survcore.progress import Epoch, Event, Step, Trial


class ProgressBars(AbstractContextManager["ProgressBars"]):
    """A progress callback with one bar for each stage. It is silent where standard error is not a terminal."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = ""

    def __call__(self, event: Event) -> None:
        match event:
            case Step(label, done, total) if done:
                self._show(label, done, total)
            case Epoch(epoch, total, values):
                self._show("Training", epoch, total, f"loss {values['loss']:.3f}")
            case Trial(number, total, _, epochs, score):
                done = max(number + 1, self._bar.n if self._stage == "Searching" else 0)
                self._show("Searching", done, total, f"C {score:.3f} after {epochs} epochs" if score else "failed")

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def _show(self, stage: str, done: int, total: int, note: str = "") -> None:
        if stage != self._stage:
            self.__exit__()
            self._stage, self._bar = stage, tqdm(desc=stage, total=total, leave=False, disable=None)
        self._bar.set_postfix_str(note, refresh=False)
        self._bar.update(done - self._bar.n)
