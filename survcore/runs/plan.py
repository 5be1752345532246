"""Every choice behind a result. The same plan and table give the same numbers from Python, a command or a page."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.evaluation.schemes import Validation
from survcore.formats import upgraded_plan
from survcore.models.registry import MODELS


class Plan(BaseModel):
    """`settings` overrule the model's preset, which is the quick one or, with `tune`, the ranges of a search."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[2] = 2
    cohort: CohortSpec
    model: str = "deepsurv"
    tune: bool = False
    settings: dict[str, Any] = {}
    validation: Validation = Validation()
    horizon: float | None = Field(None, gt=0, allow_inf_nan=False)
    seed: int = Field(0, ge=0)
    device: str | None = None

    def __init__(self, **choices: Any) -> None:
        try:
            super().__init__(**(upgraded_plan(choices) if choices.get("format") == 1 else choices))
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
                raise cause from None
            raise InputError(f"The plan's {'.'.join(map(str, first['loc']))} can't be used: {first['msg']}.") from None
        self.full_settings()

    def full_settings(self) -> dict[str, Any]:
        """A checked value or range for each of the model's settings."""
        if self.model not in MODELS:
            raise InputError(f"There is no model {self.model!r}. Choose from {', '.join(MODELS)}.")
        model = MODELS[self.model]
        declared = {setting.name: setting for setting in model.settings}
        if unknown := sorted(self.settings.keys() - declared.keys()):
            raise InputError(f"{model.title} has no setting {unknown[0]!r}. It has {', '.join(declared)}.")
        return model.preset(self.tune) | {name: declared[name].checked(value) for name, value in self.settings.items()}

    def but(self, **changes: Any) -> Self:
        """A checked copy with some choices changed.

        Settings that only write out the preset give way to a new `model` or `tune`, and so never overrule them.
        """
        kept = dict(self)
        if any(changes.get(name, kept[name]) != kept[name] for name in ("model", "tune")):
            preset = MODELS[self.model].preset(self.tune)
            kept["settings"] = {name: value for name, value in self.settings.items() if value != preset[name]}
        return type(self)(**kept | changes)

    def to_json(self) -> str:
        return self.model_dump_json(indent=2)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            choices = TypeAdapter(dict[str, Any]).validate_json(text)
        except ValidationError as error:
            raise InputError(f"The plan is not a JSON object: {error.errors()[0]['msg']}.") from None
        return cls(**choices)
