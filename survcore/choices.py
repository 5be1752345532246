"""The base of everything that a user chooses and a plan stores."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from survcore.errors import InputError


class Choices(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    def but(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        try:
            return type(self)(**{**dict(self), **changes})
        except ValidationError as error:
            first = error.errors()[0]
            field, problem = str(first["loc"][0]).replace("_", " "), first["msg"].removeprefix("Value error, ")
            raise InputError(f"{field.capitalize()}: {problem}.") from error
