"""Setting up a sweep, watching its map fill in, and choosing a cell."""

from typing import Any

import streamlit as st

from pages.ui.cohort import current_cohort
from pages.ui.live import PACE, show_status
from pages.ui.session import Workspace
from pages.ui.settings import chosen_plan, use_settings
from pages.ui.text import literal
from pages.ui.views import side_by_side
from survcore.data.cohort import Cohort
from survcore.figure import Figure
from survcore.models.registry import MODELS
from survcore.runs.plan import Plan
from survcore.runs.sweep import MOST_STEPS, Sweep, cell_plans, spaced, sweep_figures, sweep_plan, sweepable, usual_range


def _axis(ws: Workspace, model: str, label: str, default: str) -> tuple[str, tuple[float, ...]]:
    settings, key = sweepable(model), f"sweep.{model}.{label}"
    with st.container(horizontal=True):
        menu = {"options": list(settings), "format_func": lambda name: settings[name].label, "width": 176}
        name = ws.widget(st.selectbox, label, key=key, default=default, help="The setting to vary.", **menu)
        setting = settings[name]
        number, looks = (int, {}) if setting.kind == "int" else (float, {"format": "%g"})
        low, high = (
            ws.widget(
                st.number_input,
                end,
                key=f"{key}.{name}.{end}",
                default=number(usual),
                help=setting.help,
                width=110,
                **looks,
            )
            for end, usual in zip(("From", "To"), usual_range(model, setting), strict=True)
        )
        limits = {"min_value": 2, "max_value": MOST_STEPS, "width": 100}
        steps = ws.widget(
            st.number_input, "Steps", key=f"{key}.steps", default=5, help="How many values to try.", **limits
        )
    return name, spaced(setting, low, high, steps)


def _set_up(ws: Workspace, cohort: Cohort, busy: bool) -> None:
    plan = chosen_plan(ws, cohort)
    axes = {name: model.sweep_axes for name, model in MODELS.items() if model.sweep_axes}
    model = ws.widget(
        st.radio,
        "Model",
        key="sweep.model",
        default=plan.model if plan.model in axes else next(iter(axes)),
        options=list(axes),
        format_func=lambda name: MODELS[name].title,
        horizontal=True,
        help="Its other settings, the kind of validation and the seed are those of the Train page.",
    )
    plan = sweep_plan(plan if model == plan.model else plan.but(model=model, settings={}))
    (rows, row_values), (columns, column_values) = (
        _axis(ws, model, label, default) for label, default in zip(("Down", "Across"), axes[model], strict=True)
    )
    if plan.validation.resolved(cohort).scheme == "cv":
        help = "Three take half as long as five, and are enough to compare cells, which all share them."
        limits = {"min_value": 2, "max_value": 20, "width": 100}
        folds = ws.widget(st.number_input, "Folds", key="sweep.folds", default=3, help=help, **limits)
        plan = plan.but(validation={"scheme": "cv", "folds": folds})
    if st.button("Start the sweep", type="primary", icon=":material/play_arrow:", disabled=busy) and not busy:
        sweep = Sweep(rows=rows, row_values=row_values, columns=columns, column_values=column_values)
        cell_plans(plan, sweep)  # A bad range is refused here, and not after a wait in the queue.
        ws.set("sweep", ws.start(cohort, plan, sweep))
        st.rerun()


def _moving_map(figure: Figure) -> None:
    """In Vega-Lite, as Plotly flickers at each update."""
    x, y = (
        {"field": axis.label, "type": "ordinal", "scale": {"domain": list(axis.categories)}, "axis": {"labelAngle": 0}}
        for axis in (figure.x, figure.y)
    )
    assert figure.heat_map
    colour = {
        "field": "value",
        "type": "quantitative",
        "scale": {"scheme": "viridis", "domain": list(figure.heat_map.limits())},
        "legend": {"title": None, "format": ".3f"},
    }
    spec: dict[str, Any] = {
        "mark": {"type": "rect", "tooltip": True},
        "encoding": {"x": x, "y": y, "color": colour},
        "usermeta": {"embedOptions": {"actions": False}},
    }
    st.markdown(f"**{figure.title}**")
    st.vega_lite_chart(figure.table().dropna(), spec, height=380, key=f"filling-{figure.title}", alt=figure.title)


def _watch(ws: Workspace, run_id: str, model: str, sweep: Sweep, state: str) -> None:
    if ws.status(run_id).state != state:
        st.rerun()
    events = ws.events(run_id)
    show_status(ws, run_id, events)
    grid = st.grid(2, min_column_width=420, gap=("small", "large"))
    for figure in sweep_figures(model, sweep, events):
        with grid.container():
            _moving_map(figure)


def _choose_cell(ws: Workspace, run_id: str, plan: Plan, sweep: Sweep) -> None:
    show_status(ws, run_id)
    message = st.container(horizontal=True, vertical_alignment="center")
    selected = side_by_side(sweep_figures(plan.model, sweep, ws.events(run_id)), f"sweep-{run_id}", selectable=True)
    # Each map keeps a selection of its own, so the one that counts is the one that is new.
    before, chosen = st.session_state.get("sweep/selection", ([], None))
    chosen = next((cell for cell in selected if cell not in before), chosen if chosen in selected else None)
    st.session_state["sweep/selection"] = selected, chosen
    if chosen is None:
        message.caption("Click a cell to put its settings on the Train page.")
        return
    values = sweep.settings_at(*map(int, chosen.split(",")))
    use_settings(ws, plan.model, plan.full_settings() | values)
    words = " and ".join(f"{sweepable(plan.model)[name].label.lower()} {value:g}" for name, value in values.items())
    message.markdown(f"The Train page now has {words}. As these patients chose them, its C will flatter a little.")
    message.page_link("pages/train.py", label="Go to Train", icon=":material/arrow_forward:")


def show_sweep(ws: Workspace) -> None:
    run_id = ws.get("sweep")
    run = ws.store.run(run_id) if run_id and ws.store.run(run_id).exists() else None
    state = ws.status(run.id).state if run else ""
    cohort = current_cohort(ws)
    if cohort is None and (result := ws.result()):
        cohort = result.cohort
    if cohort:
        with st.expander(literal(f"Set up a sweep on {cohort.name or 'the cohort'}"), expanded=not run):
            _set_up(ws, cohort, busy=state in PACE)
    elif not run:
        st.info("First choose the patients to learn from.", icon=":material/info:")
        st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_forward:")
    if run:
        plan, sweep = ws.cached(("sweep", run.id), lambda: (run.plan(), run.sweep()))
        st.subheader(literal(run.record().name), anchor=False)
        if state in PACE:
            st.fragment(_watch, run_every=2 * PACE[state])(ws, run.id, plan.model, sweep, state)
        else:
            _choose_cell(ws, run.id, plan, sweep)
