"""The door through which plans and specs of format 1 enter. Nothing behind it knows of that format.

Each step gives a choice that format 1 lacked the value under which it gives format 1's numbers. Model files and
results pass through `export/format_1.py`, which calls these.
"""

from typing import Any

FORMAT = 2
Stored = dict[str, Any]


def upgraded_spec(spec: Stored) -> Stored:
    """A `CohortSpec` of format 1, as it is written now."""
    predictors = spec.get("predictors")
    # Format 1 censored a competing event, took the first time column filled, and asked nothing about these.
    steps = {"event_time": "", "blank_status": "unknown", "unreadable_cells": "blank", "keep_all_values": True}
    decided: Stored = {"censor_competing": True, "core": [], "alike_in": predictors, "followed_from_zero": True}
    asked = {"censor_competing": False, "core": None, "alike_in": None, "event_time": None}
    # Its codes for missing held for times too.
    codes = (spec.get("reading") or {}).get("missing")
    times = [spec.get("time"), *spec.get("time_fallbacks", ())] if codes else []
    return (
        spec
        | steps
        | decided
        | {
            "asked": asked,
            "missing": dict.fromkeys(times, codes),
            **dict.fromkeys(("repeats", "join_repeats"), "drop_columns"),
        }
    )


def upgraded_settings(settings: Stored) -> Stored:
    """A model's settings of format 1, as they are written now."""
    return {"time_varying": False, "skew": False, "sparse": False} | settings


def upgraded_plan(plan: Stored) -> Stored:
    """A plan of format 1, as it is written now."""
    upgraded = plan | {
        "format": FORMAT,
        "ratios": "penalised",
        "settings": upgraded_settings(plan.get("settings", {})),
    }
    if isinstance(spec := plan.get("cohort"), dict):
        upgraded["cohort"] = upgraded_spec(spec)
    # Format 1 ignored a column beside another scheme.
    if isinstance(validation := plan.get("validation"), dict) and validation.get("scheme") not in (
        None,
        "auto",
        "column",
    ):
        upgraded["validation"] = validation | {"column": None, "test_values": []}
    return upgraded
