"""The record that is kept while a table becomes a cohort."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from survcore.data.spec import CohortSpec
from survcore.questions import Answer, Inquiry, Question

_MOST_ROWS_NAMED = 1000


@dataclass
class Intake:
    """The spec as decided so far, the questions raised, and what the user should know."""

    spec: CohortSpec
    inquiry: Inquiry
    notes: list[str] = field(default_factory=list)  # they name no patient, as they go into reports

    def decide(self, **decisions: Any) -> None:
        """Fill in what the user left open."""
        self.spec = self.spec.deciding(**decisions)

    def ask(
        self, kind: str, evidence: str, answers: Iterable[Answer], columns: Iterable[Any], rows: Iterable[int] = ()
    ) -> None:
        """Put a `Question`. The caller goes on under a stand-in answer, so that the other questions are found too."""
        named = tuple(map(int, islice(rows, _MOST_ROWS_NAMED)))
        self.inquiry.ask(Question(kind, evidence, tuple(answers), tuple(map(str, columns)), named))
