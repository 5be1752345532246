"""Widgets that display and edit one choice of the workspace's state."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar, cast

import streamlit as st

from pages.ui.choices import Choice
from pages.ui.screen import ShownInput, screen, sent_by
from pages.ui.text import literal
from survcore.data.typed_text import Span, read_number
from survcore.errors import InputError

Value = TypeVar("Value")
Number = TypeVar("Number", int, float, float | None)


def ask(draw: Callable[..., Any], label: str, choice: Choice[Value], default: Value, /, **options: Any) -> Value:
    """Draw a Streamlit input for `choice`, and return the value that it shows.

    For example `ask(st.radio, "Unit", state.unit, "days", options=units)`. It shows `default` until the user chooses,
    and whenever their choice is not among the options. An `on_change` is called once the choice has been kept.
    Only a second widget for the same choice needs a `key`.
    """
    value = _on_offer(choice.get(default), default, options)
    _draw(draw, label, choice, value, lambda content: content, options)
    return value


def ask_converted(
    draw: Callable[..., Any],
    label: str,
    choice: Choice[Value],
    default: Value,
    write: Callable[[Value], Any],
    read: Callable[[Any], Value],
    /,
    **options: Any,
) -> Value:
    """Like `ask`, for a widget that holds `write(value)`, such as a number's text.

    If `read` refuses what was typed with an InputError, the choice stays as it was, the message appears below the
    widget, and nothing can be downloaded or trained until it is put right.
    """
    value = choice.get(default)
    content = write(value)
    with st.container(width=options.pop("width", "stretch"), gap="xxsmall"):
        if problem := _draw(draw, label, choice, content, read, options).problem:
            kept = f" Still using {content}." if content and isinstance(content, str) else ""
            st.container(key=f"unread-{choice.key}").markdown(f":red[:small[{literal(problem + kept)}]]")
    return value


def _draw(
    draw: Callable[..., Any],
    label: str,
    choice: Choice[Value],
    content: Any,
    read: Callable[[Any], Value],
    options: dict[str, Any],
) -> ShownInput:
    now, on_change = screen(), options.pop("on_change", None)
    shape = [draw.__name__, list(options.get("options", ())), *map(options.get, ("min_value", "max_value", "step"))]
    key, listed = options.pop("key", choice.key), _listed(content)
    shown = now.inputs.setdefault(key, ShownInput(listed, shape))
    if (shown.content, shown.shape) != (listed, shape):
        shown = now.inputs[key] = ShownInput(listed, shape, replaced=[shown.content])
    starts_right = _start_at(content, draw.__name__, options)
    # Written only when the browser may lack it, as that interrupts typing or dragging.
    if not (shown.edited or (shown.delivered and starts_right)) or key not in st.session_state:
        st.session_state[key] = content
    now.drawn.add(key)

    def keep() -> None:
        if not shown.delivered and _listed(sent_by(key)) in shown.replaced:
            return  # No edit: the browser sent this before the new value reached it.
        shown.edited = True
        try:
            choice.set(read(sent_by(key)))
        except InputError as error:
            shown.problem = str(error)
            return
        shown.content, shown.problem = _listed(sent_by(key)), ""
        if on_change:
            on_change()

    draw(label, key=key, on_change=keep, **options)
    return shown


def _start_at(content: Any, widget: str, options: dict[str, Any]) -> bool:
    """Make `content` the widget's own default, where it can be.

    A value from the session state is sent only once. A widget whose code the browser is still loading misses it, starts
    at its default, and later sends that as if the user had chosen it.
    """
    if widget not in ("selectbox", "radio", "multiselect", "pills", "segmented_control"):
        options["value"] = content
        return True
    offered = list(options["options"])
    chosen = content if isinstance(content, list) else [] if content is None else [content]
    options["options"] = offered = offered + [each for each in chosen if each not in offered]
    if widget not in ("selectbox", "radio"):
        options["default"] = content
    elif widget == "selectbox" and options.get("index", 0) is None:
        return content is None  # Only a select box that starts empty can be emptied.
    else:
        options["index"] = None if content is None else offered.index(content)
    return True


def _listed(content: Any) -> Any:
    return list(content) if isinstance(content, tuple) else content


def _on_offer(value: Value, default: Value, options: dict[str, Any]) -> Value:
    if "options" not in options or options.get("accept_new_options") or value is None:
        return value
    offered = list(options["options"])
    if isinstance(value, list):
        return cast(Value, [each for each in value if each in offered])
    return value if value in offered else default


def ask_number(
    label: str,
    choice: Choice[Number],
    default: Number,
    *,
    limits: Span = (-math.inf, math.inf),
    likely: Span | None = None,
    whole: bool = False,
    optional: bool = False,
    **options: Any,
) -> Number:
    """A box that reads 7,5 and 1,000. `likely` settles what could be either; an `optional` box may be left empty."""

    def read(text: str) -> Any:
        if not text.strip():
            return None if optional else default
        number = read_number(text, likely or limits)
        if whole and not number.is_integer():
            raise InputError("This takes a whole number.")
        if not limits[0] <= number <= limits[1]:
            most = f" and at most {number_text(limits[1])}" if math.isfinite(limits[1]) else ""
            raise InputError(f"This must be at least {number_text(limits[0])}{most}.")
        return int(number) if whole else number

    return ask_converted(st.text_input, label, choice, default, number_text, read, autocomplete="off", **options)


def number_text(number: float | None) -> str:
    """As a box shows it."""
    return "" if number is None else f"{number:.12g}"


def slider_scale(low: float, high: float, *values: float) -> dict[str, Any]:
    """Options for a slider of decimals, made long and fine enough to stand at exactly these values."""
    decimals = max(2, *(-cast(int, Decimal(repr(float(value))).as_tuple().exponent) for value in values))
    ends = {"min_value": float(min(low, *values)), "max_value": float(max(high, *values))}
    return ends | {"step": 10.0**-decimals, "format": f"%.{decimals}f"}
