"""A model as one HTML file that predicts in any browser. It makes no request, and holds no patient rows."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from survcore import __version__
from survcore.data.encoding import Column
from survcore.data.steps import band_names
from survcore.errors import InputError
from survcore.evaluation.horizon import UNITS_PER_YEAR, round_times, time_in_words
from survcore.explain import wording
from survcore.explain.values import MOST_FORM_COLUMNS, asked_columns, entry_column, input_label, is_entry, is_wide
from survcore.models.fitted import NO_INTERVAL, FittedModel
from survcore.models.predictor import HazardPredictor
from survcore.parts import describe
from survcore.tables.cells import MISSING

# By this line a file is known as a calculator, which a new one may replace.
MARK = '<meta name="generator" content="survcore calculator">'
_FILES = Path(__file__).with_name("calculator_files")
_NO_VERDICT = "No validation is recorded with this model. Ask whoever sent it for its report before relying on it."
_CURVE_POINTS = 121
# Up to this many levels, with this many letters in all, are buttons; more are a menu.
_MOST_BUTTONS, _MOST_BUTTON_LETTERS = 4, 26
# More values than this are printed small.
_FEW_FIELDS = 30


def why_no_calculator(model: FittedModel) -> str:
    """The reason that a model can't be made into a calculator; "" if it can."""
    if is_wide(model):
        count = len(model.encoder.inputs)
        return f"A calculator’s form holds up to {MOST_FORM_COLUMNS} predictors, and this model has {count:,}."
    if type(model.predictor).predict is not HazardPredictor.predict:
        return f"A calculator runs DeepSurv, the autoencoder and the Cox model, but not {model.title}."
    return ""


def calculator_html(model: FittedModel, title: str = "") -> bytes:
    """The calculator: a form, the risk with its interval, 100 figures, the curve, a what-if and the model's verdict.

    Its script defines `predictRisk(values, time)`, which gives what `model.risk` does to within 1e-5.

    Parameters
    ----------
    model : from `run` or `load_model`, with up to 100 predictors
    title : the page's heading; by default it names the event

    Raises
    ------
    InputError : for a model that has no form, or that the script can't run

    Examples
    --------
    >>> Path("calculator.html").write_bytes(calculator_html(load_model("model.survcore")))  # doctest: +SKIP
    """
    if reason := why_no_calculator(model):
        raise InputError(f"{reason} Hand over the model file instead.")
    spec, page = model.spec, _page(model)
    script = "\n".join((_FILES / name).read_text(encoding="utf-8") for name in ("model.js", "view.js"))
    environment = Environment(
        loader=FileSystemLoader(_FILES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    population = f" It is only for patients with {' and '.join(spec.where)}." if spec.where else ""
    html = environment.get_template("page.html.jinja").render(
        mark=MARK,
        title=title or (f"Risk of {spec.event_name}" if spec.event_name else "Risk calculator"),
        outcome=f"An estimate from what happened to {model.patients:,} patients. {spec.outcome_words}{population}",
        notice=wording.NOT_A_DEVICE,
        association=wording.ASSOCIATION,
        verdict=model.verdict or _NO_VERDICT,
        source=wording.source_words(model),
        version=__version__,
        many=len(page["fields"]) > _FEW_FIELDS,
        model=_runnable(model),
        page=page,
        style=(_FILES / "style.css").read_text(encoding="utf-8"),
        script=script,
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return html.encode()


def _runnable(model: FittedModel) -> dict[str, Any]:
    """The parts of the model file's description that prediction needs, and how each column is encoded."""
    predictor, encoder, entry = model.predictor, model.encoder, entry_column(model)
    assert isinstance(predictor, HazardPredictor)
    hazards = HazardPredictor(predictor.causes, predictor.timeline)
    parts, arrays = describe(
        {"predictor": hazards, "recalibrations": model.recalibrations, "uncertainty": model.uncertainty}
    )
    offsets = encoder.offset[np.searchsorted(encoder.source, np.arange(len(encoder.inputs)))].tolist()
    columns = [
        _column(model, column) | {"offset": offset, "marksGaps": marks}
        for column, offset, marks in zip(encoder.columns, offsets, encoder.marks_gaps.tolist(), strict=True)
    ]
    return {
        "parts": parts,
        "arrays": {name: _packed(values) for name, values in arrays.items()},
        "columns": columns,
        "entry": entry and entry.name,
        "missing": sorted({*MISSING, *model.spec.reading.missing}),
    }


def _packed(values: Any) -> dict[str, Any]:
    single = bool(values.dtype == np.float32)
    contents = b64encode(values.astype("<f4" if single else "<f8").tobytes()).decode()
    return {"shape": values.shape, "single": single, "bytes": contents}


def _column(model: FittedModel, column: Column) -> dict[str, Any]:
    spec, cuts = model.spec, model.spec.bands.get(column.name, ())
    return {
        "name": column.name,
        "levels": column.levels if column.kind == "category" else None,
        "typical": column.typical,
        "missing": spec.missing.get(column.name, ()),
        "merge": list(spec.merge.get(column.name, {}).items()),
        "cuts": cuts,
        "bands": band_names(cuts) if cuts else (),
    }


def _field(model: FittedModel, column: Column) -> dict[str, Any]:
    field = _column(model, column) | {"label": input_label(model, column), "entry": is_entry(model, column)}
    if column.kind == "category":
        few = len(column.levels) <= _MOST_BUTTONS and sum(map(len, column.levels)) <= _MOST_BUTTON_LETTERS
        return field | {"buttons": few}
    span = {"low": column.low, "high": column.high, "range": wording.range_words(column)}
    return field | span | {"typical": f"{column.typical:.12g}"}


def _page(model: FittedModel) -> dict[str, Any]:
    last, unit = model.last_time, model.spec.time_unit
    axis, per = wording.time_axis(model, last)
    times = np.linspace(0, min(last, model.cohort_curve.last_time), _CURVE_POINTS)
    horizons = {_short_time(time, unit): time for time in (*round_times(unit), model.horizon) if time <= times[-1]}
    if len(horizons) < 2:
        ticks = [tick * per for tick in axis.ticks[1:] if tick * per <= times[-1]]
        horizons = {_short_time(time, unit): time for time in (*ticks, model.horizon)}
    return {
        "fields": [_field(model, column) for column in asked_columns(model)],
        "competing": model.has_competing,
        "horizons": [_horizon(model, name, horizons[name]) for name in sorted(horizons, key=horizons.__getitem__)],
        "timeAxis": {"label": axis.label, "ticks": axis.ticks, "per": per, "last": last},
        "cohort": np.column_stack([times, model.cohort_curve.risk(times)[0]]).round(4).tolist(),
        "groups": _groups(model),
        "words": {
            "endings": wording.endings(model),
            "toHave": wording.endings_to_have(model),
            "caveat": model.spec.caveat and f", {model.spec.caveat}",
            "interval": f"The true risk likely lies in the 95% interval. {wording.INTERVAL_MEANING}",
            "noInterval": wording.NO_EVENT_SEEN if model.uncertainty else NO_INTERVAL,
            "unusualEntry": wording.UNUSUAL_ENTRY,
            "beyond": wording.BEYOND_FOLLOW_UP,
        },
    }


def _groups(model: FittedModel) -> dict[str, Any] | None:
    if not (groups := model.risk_groups):
        return None
    sentences = [wording.group_words(model, groups, name) for name in groups.names]
    return {"horizon": groups.horizon, "cuts": groups.cuts, "sentences": sentences}


def _horizon(model: FittedModel, name: str, time: float) -> dict[str, Any]:
    span = wording.span_words(model, time, name)
    return {
        "time": time,
        "name": name,
        "chosen": time == model.horizon,
        "span": span,
        "label": f"Risk {span}",
        "heading": f"Risk of {model.spec.event_in_words} {span}",
        "cohortRisk": model.cohort_curve.risk([time]).item(),
    }


def _short_time(time: float, unit: str) -> str:
    """A round time in years or months, such as "5 years" for 1,826 days; any other in the model's unit."""
    if time not in round_times(unit):
        return time_in_words(time, unit)
    months = round(12 * time / UNITS_PER_YEAR[unit])
    return f"{months} months" if months % 12 else time_in_words(months // 12, "years")
