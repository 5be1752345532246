"""The base of everything that a user chooses and a plan stores."""

from collections.abc import Iterator, Mapping, Set
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from survcore.errors import InputError


class Choices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """Only what differs from its default, of the dozens of fields."""
        for name, value in super().__repr_args__():
            if value != type(self).model_fields[str(name)].get_default(call_default_factory=True):
                yield name, value

    def but(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        try:
            return type(self)(**{**dict(self), **changes})
        except ValidationError as error:
            first = error.errors()[0]
            field, problem = str(first["loc"][0]).replace("_", " "), first["msg"].removeprefix("Value error, ")
            raise InputError(f"{field.capitalize()}: {problem}.") from error


class Request(Choices):
    """Choices that survcore completes. What it decided is kept apart from what was asked for.

    Stored whole, they repeat a run. Changed with `but`, each decision that rested on a changed field is open again,
    so that it can't overrule the new request.

    Attributes
    ----------
    asked : for each field that survcore decided, what the user had left there
    """

    GROUNDS: ClassVar[Mapping[str, Set[str]]] = {}  # the fields on which each decision rests

    asked: dict[str, Any] = Field(default_factory=dict, repr=False)

    def but(self, **changes: Any) -> Self:
        """A checked copy with a further request."""
        updated = super().but(**changes)
        if "asked" in changes or not self.asked:
            return updated
        changed = {name for name in changes if getattr(updated, name) != getattr(self, name)}
        standing = updated.rewritten(asked={name: was for name, was in self.asked.items() if name not in changes})
        return standing.reopened(*(name for name, grounds in self.GROUNDS.items() if changed & grounds))

    def deciding(self, **decisions: Any) -> Self:
        """A copy with survcore's own choices filled in."""
        updated = self.rewritten(**decisions)
        changed = {name for name in decisions if getattr(updated, name) != getattr(self, name)}
        return updated.rewritten(asked=self.model_dump(mode="json", include=changed) | self.asked)

    def reopened(self, *names: str) -> Self:
        """A copy in which those of these fields that survcore decided are as the user left them."""
        undone = {name: was for name, was in self.asked.items() if name in names}
        return self.rewritten(**undone, asked={name: was for name, was in self.asked.items() if name not in undone})

    def rewritten(self, **changes: Any) -> Self:
        """A copy that says the same in other words, such as with a column's name as the table spells it."""
        return Choices.but(self, **changes)
