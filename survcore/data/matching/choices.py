"""What the user says about a table that is not laid out like the model's own."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Literal

from pydantic import Field, FiniteFloat, field_validator

from survcore.choices import Choices
from survcore.errors import InputError
from survcore.messages import quoted, quoted_list

EVERY_COLUMN = "*"


class Matching(Choices):
    """How a table's columns and values correspond to a model's.

    Attributes
    ----------
    rename : the model's name for each column that the table calls otherwise
    recode : by column, the model's value for each of the table's; "" for missing. Where the table has numbers, a key
        may be a range such as "<=20" or "20-50", and the first that holds a number counts.
    multiply : by column, the factor that gives the model's unit, such as 10 for centimetres where it has millimetres
    stray_cells : by column, whether a cell like "<5" among numbers counts as its "number" or as "missing"
    absent : the model's columns that the table does not have, which are imputed; "*" for all that it lacks
    as_it_is : columns that are right although they look unlike the model's; "*" for all
    id : the column that names each row in predictions; None finds one, and "" says that there is none
    model_time_unit : the unit of a model that was trained without one
    same_time_unit : the table counts time as the model does, although its times look otherwise

    Examples
    --------
    >>> Matching(rename={"size_cm": "tsize"}, multiply={"tsize": 10}, recode={"horTh": {1: "yes", 0: "no"}}).recode
    {'horTh': {'1': 'yes', '0': 'no'}}
    """

    rename: dict[str, str] = Field(default_factory=dict)
    recode: dict[str, dict[str, str]] = Field(default_factory=dict)
    multiply: dict[str, FiniteFloat] = Field(default_factory=dict)
    stray_cells: dict[str, Literal["number", "missing"]] = Field(default_factory=dict)
    absent: tuple[str, ...] = ()
    as_it_is: tuple[str, ...] = ()
    id: str | None = None
    model_time_unit: str = ""
    same_time_unit: bool = False

    @field_validator("recode", mode="before")
    @classmethod
    def _as_text(cls, recode: Any) -> Any:
        if not isinstance(recode, Mapping) or not all(isinstance(each, Mapping) for each in recode.values()):
            raise ValueError('give each column its values, such as {"sex": {"1": "male", "2": "female"}}')
        return {
            name: {str(theirs): "" if ours is None else str(ours) for theirs, ours in values.items()}
            for name, values in recode.items()
        }

    def accepts(self, name: str) -> bool:
        """Whether the user has answered for a column, however unlike the model's it looks."""
        return name in self.absent or name in self.as_it_is or EVERY_COLUMN in self.as_it_is


def shared_out(keywords: Mapping[str, Any], *kinds: type[Choices]) -> list[dict[str, Any]]:
    """For each kind of choices, the keywords that are its fields. One that is nobody's is refused."""
    fields = {name for kind in kinds for name in kind.model_fields}
    if unknown := [name for name in keywords if name not in fields]:
        close = get_close_matches(unknown[0], fields)
        hint = f" Did you mean {quoted_list(close)}?" if close else ""
        raise InputError(f"There is no option {quoted(unknown[0])}.{hint}")
    return [{name: value for name, value in keywords.items() if name in kind.model_fields} for kind in kinds]
