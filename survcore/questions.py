"""What only the user can settle, as data. The command, the pages and Python each put the answers in their own words."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from survcore.choices import Choices
from survcore.errors import InputError

AnyChoices = TypeVar("AnyChoices", bound=Choices)


@dataclass(frozen=True)
class Answer:
    """One way to settle a question.

    Attributes
    ----------
    label : what choosing it means, in lower case and without a full stop
    changes : by field of the choices that were asked about. A tuple is added to what the field holds, a dict is
        merged into it, and anything else replaces it; so answers about different columns never undo each other.
    """

    label: str
    changes: Mapping[str, Any]

    def applied_to(self, choices: AnyChoices) -> AnyChoices:
        """A copy of `choices`, such as a `CohortSpec` or `ReadOptions`, with this answer given."""
        return choices.but(**{name: _added(getattr(choices, name), change) for name, change in self.changes.items()})


def _added(held: Any, change: Any) -> Any:
    if isinstance(change, dict):
        held = held or {}
        return held | {key: _added(held.get(key), each) for key, each in change.items()}
    return tuple(dict.fromkeys((*(held or ()), *change))) if isinstance(change, tuple) else change


@dataclass(frozen=True)
class Question:
    """A finding in a table that can be taken in several ways.

    Attributes
    ----------
    kind : what was found, such as "date_order"; code tells questions apart by this, never by their words
    evidence : what the table shows and what hangs on it, in plain sentences that name no flag, field or control
    answers : none of which is chosen for the user
    columns, rows : those concerned, with rows numbered as in the file
    """

    kind: str
    evidence: str
    answers: tuple[Answer, ...]
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()

    @property
    def identity(self) -> str:
        """The same while the same thing is asked, even if the counts in the evidence change."""
        return repr((self.kind, self.columns, [answer.changes for answer in self.answers]))


def one_of(field: str, labels: Mapping[Any, str]) -> tuple[Answer, ...]:
    """An answer for each value of one field."""
    return tuple(Answer(label, {field: value}) for value, label in labels.items())


class OpenQuestions(InputError):
    """Every question that a table still raises. As text, it gives each answer as Python would set it."""

    def __init__(self, *questions: Question) -> None:
        super().__init__(*questions)
        self.questions = questions

    def __str__(self) -> str:
        return self.worded(lambda changes: ", ".join(f"{name}={value!r}" for name, value in changes.items()))

    def worded(self, spell: "Speller") -> str:
        """All the questions in one message, with `spell` saying how each answer is given."""
        several = len(self.questions) > 1
        blocks = [
            "\n".join(
                [
                    f"{number}. {question.evidence}" if several else question.evidence,
                    *(f"    {spell(answer.changes)}  ({answer.label})" for answer in question.answers),
                ]
            )
            for number, question in enumerate(self.questions, 1)
        ]
        heading = [f"The table raises {len(blocks)} questions. Give one answer to each."] if several else []
        return "\n\n".join([*heading, *blocks])


class Speller(Protocol):
    def __call__(self, changes: Mapping[str, Any], /) -> str: ...


class Inquiry:
    """Collects questions, so that the work can go on under a stand-in answer and find the rest."""

    def __init__(self) -> None:
        self.questions: list[Question] = []

    def ask(self, question: Question) -> None:
        self.extend([question])

    def extend(self, questions: Iterable[Question]) -> None:
        known = {question.identity for question in self.questions}
        self.questions += [question for question in questions if question.identity not in known]

    def awaits(self, *kinds: str) -> bool:
        """Whether a question of one of these kinds is open."""
        return any(question.kind in kinds for question in self.questions)


@contextmanager
def inquiring() -> Iterator[Inquiry]:
    """Raise `OpenQuestions` at the end of the block if anything was asked, so that no stand-in answer escapes it.

    Open questions also take the place of a later `InputError`, which a stand-in answer may have caused.
    """
    inquiry = Inquiry()
    try:
        yield inquiry
    except OpenQuestions as further:
        inquiry.extend(further.questions)
    except InputError:
        if not inquiry.questions:
            raise
    if inquiry.questions:
        raise OpenQuestions(*inquiry.questions)
