"""Every choice behind a result. The same plan and table give the same numbers from Python, a command or a page."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.evaluation.schemes import Validation
from survcore.formats import upgraded_plan
from survcore.models.registry import MODELS
from survcore.models.risk_groups import checked_cuts


class Plan(BaseModel):
    """Everything that decides a run, given as keywords. It is frozen: `but` makes a changed copy.

    Parameters
    ----------
    cohort : CohortSpec or dict
        Which columns mean what.
    model : "deepsurv", "autoencoder" or "cox"
        Whichever it is, a Cox model is fitted beside it.
    tune : bool
        Search the preset's ranges, in place of taking its quick values.
    settings : dict
        Values or ranges that overrule the preset, by the names of the model's parameters.
    validation : Validation or dict
        Which patients are held out. By default five folds or, in a large cohort, one held-out set.
    horizon : float or None
        When risks are judged, in the cohort's time unit. None takes a round time that enough patients reach.
    seed : int
        The same patients and seed give the same splits, whatever the model and its predictors.
    device : "cpu", "cuda" or None
        None takes CUDA if it works and the data are large enough to gain.
    compare : any of "lasso", "forest" and "boosting"
        Further learners, judged on the same splits and not kept.
    compare_score : str or None
        The column of an existing score or stage to compare with. It is kept out of the predictors.
    compare_without : columns
        Also judge the same model without these predictors.
    ratios : "auto", "classical" or "penalised"
        Which hazard ratios are reported. With "auto", the classical ones where there are enough events.
    reference : dict
        By category column, the level that its hazard ratios compare with; otherwise the commonest.
    risk_cuts : up to four risks, such as 0.1 or "10%"
        Where each risk group begins, by the risk at the horizon. The model keeps them. Without any, thirds are shown.
    format : int
        Written by `to_json`. A plan of format 1 gives the numbers that it always gave.

    Raises
    ------
    InputError : if a choice can't be used; the message names it

    Examples
    --------
    >>> plan = Plan(cohort={"time": "days", "event": "dead"}, settings={"dropout": 0.3}, compare=["forest"])
    >>> Plan.from_json(plan.but(seed=1).to_json()).compare
    ('forest',)
    """

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    format: Literal[2] = 2
    cohort: CohortSpec
    model: str = "deepsurv"
    tune: bool = False
    settings: dict[str, Any] = {}
    validation: Validation = Validation()
    horizon: float | None = Field(None, gt=0, allow_inf_nan=False)
    seed: int = Field(0, ge=0)
    device: str | None = None
    compare: tuple[Literal["lasso", "forest", "boosting"], ...] = ()
    compare_score: str | None = None
    compare_without: tuple[str, ...] = ()
    ratios: Literal["auto", "classical", "penalised"] = "auto"
    reference: dict[str, str] = {}
    risk_cuts: tuple[float, ...] = ()

    @field_validator("risk_cuts", mode="before")
    @classmethod
    def _rising_fractions(cls, cuts: Any) -> Any:
        return checked_cuts(list(cuts) if isinstance(cuts, Iterable) and not isinstance(cuts, str) else [cuts])

    @field_validator("compare", "compare_without", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    def __init__(self, **choices: Any) -> None:
        try:
            super().__init__(**(upgraded_plan(choices) if choices.get("format") == 1 else choices))
        except ValidationError as error:
            first = error.errors()[0]
            if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
                raise cause from None
            raise InputError(f"The plan's {'.'.join(map(str, first['loc']))} can't be used: {first['msg']}.") from None
        self.full_settings()

    def cohort_spec(self) -> CohortSpec:
        """What the cohort is built from: `cohort`, with the score to compare with kept out of proposed predictors."""
        spec, score = self.cohort, self.compare_score
        if not score or spec.predictors is not None or score in (*spec.exclude, *(spec.core or ())):
            return spec
        return spec.but(exclude=(*spec.exclude, score))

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
        """The text of plan.json."""
        return self.model_dump_json(indent=2)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The plan that `to_json` wrote, in this or an earlier release."""
        try:
            choices = TypeAdapter(dict[str, Any]).validate_json(text)
        except ValidationError as error:
            raise InputError(f"The plan is not a JSON object: {error.errors()[0]['msg']}.") from None
        return cls(**choices)
