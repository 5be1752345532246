"""How a model declares a setting. The checks, the search, the sliders and the command line all follow from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from survcore.errors import InputError

_MOST_LAYERS = 32
_MOST_UNITS = 8192


@dataclass(frozen=True)
class Setting:
    """`low` and `high` bound a slider; `limits`, where given, are the wider bounds of what is allowed."""

    name: str
    label: str
    help: str
    kind: Literal["float", "int", "bool", "choice", "layers"]
    low: float = 0
    high: float = 1
    log: bool = False
    choices: tuple[str | bool, ...] = ()
    prominent: bool = False
    optional: bool = False
    limits: tuple[float, float] | None = None
    tunable: bool = True

    def checked(self, value: Any) -> Any:
        """The value or range in plain Python types, or an error that says what is allowed."""
        if not isinstance(value, Mapping):
            return self._checked_value(value)
        keys = set(value)
        if not self.tunable:
            raise InputError(f"{self.name} can't be searched; give one value.")
        if keys == {"choices"} and isinstance(value["choices"], list | tuple) and value["choices"]:
            return {"choices": [self._checked_value(choice) for choice in value["choices"]]}
        if self.kind == "layers" and keys == {"n_layers", "n_neurons"} and _within(value["n_layers"], 0, _MOST_LAYERS):
            return {"n_layers": int(value["n_layers"]), "n_neurons": self._checked_value([value["n_neurons"]])[0]}
        if self.kind in ("float", "int") and keys - {"log"} == {"low", "high"} and None not in value.values():
            low, high, log = self._checked_value(value["low"]), self._checked_value(value["high"]), value.get("log")
            if low <= high and (low > 0 or not log):
                return {"low": low, "high": high, "log": bool(log)}
        raise InputError(
            f"{self.name} can't be searched over {dict(value)}. Give 'choices'; 'low' and 'high', in that order and "
            "above zero on a log scale; or, for layers, 'n_layers' and 'n_neurons'."
        )

    def _checked_value(self, value: Any) -> Any:
        low, high = self.limits or (self.low, self.high)
        if value is None and self.optional:
            return None
        match self.kind:
            case "float" if _within(value, low, high, Real):
                return float(value)
            case "int" if _within(value, low, high):
                return int(value)
            case "bool" if isinstance(value, bool | np.bool_):
                return bool(value)
            case "choice" if isinstance(value, str | bool | np.bool_) and value in self.choices:
                return self.choices[self.choices.index(value)]
            case "layers" if isinstance(value, list | tuple | np.ndarray) and len(value) <= _MOST_LAYERS:
                if all(_within(width, 1, _MOST_UNITS) for width in value):
                    return [int(width) for width in value]
        span = f"from {low:g} to {high:g}" if math.isfinite(high) else f"of at least {low:g}"
        allowed = {
            "float": f"a number {span}",
            "int": f"a whole number {span}",
            "bool": "true or false",
            "choice": f"one of {', '.join(str(choice).lower() for choice in self.choices)}",
            "layers": f"a list of up to {_MOST_LAYERS} widths from 1 to {_MOST_UNITS}, such as [32, 32]",
        }
        raise InputError(f"{self.name} must be {allowed[self.kind]}, not {value!r}.")


def _within(value: Any, low: float, high: float, kind: type = Integral) -> bool:
    number: Any = value
    return isinstance(value, kind) and not isinstance(value, bool) and low <= number <= high and number < math.inf


def dropout(help: str) -> Setting:
    return Setting("dropout", "Dropout", help, "float", 0, 0.9, prominent=True, limits=(0, 0.99))


def units(name: str, label: str, help: str, high: int) -> Setting:
    return Setting(name, label, help, "int", 1, high, limits=(1, _MOST_UNITS))


TIES = Setting(
    "ties",
    "Tied times",
    "How events at the same time are counted. With auto, Efron's correction is used where times are coarse.",
    "choice",
    choices=("auto", "breslow", "efron"),
    tunable=False,
)
TIME_VARYING = Setting(
    "time_varying",
    "Effects that change with time",
    "Let a predictor matter more early than late, so that curves can cross. With auto, only as far as the inner folds "
    "support it. False is the published proportional-hazards model.",
    "choice",
    choices=("auto", True, False),
    tunable=False,
)
SKEW = Setting(
    "skew",
    "Allow for skew",
    "The Cox model takes skewed columns on the log scale, and gives a curve to columns with many equal values.",
    "bool",
    tunable=False,
)
SPARSE = Setting(
    "sparse",
    "Look for a few strong columns",
    "Among many columns, the Cox model also tries the best few alone, and mixes them in as far as that helps.",
    "bool",
    tunable=False,
)
