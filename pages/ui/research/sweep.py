"""Setting up a sweep, watching its map fill in, and choosing a cell."""

from typing import Any

import streamlit as st

from pages.ui.data.cohort import ChosenCohort, cohort_to_train_on
from pages.ui.downloads import name_downloads_after
from pages.ui.frame import next_step
from pages.ui.inputs import ask, ask_number
from pages.ui.research.state import AxisState
from pages.ui.screen import screen
from pages.ui.server import show_error
from pages.ui.text import literal
from pages.ui.train.live import PACE, show_status
from pages.ui.train.settings import chosen_plan, has_settings, use_settings
from pages.ui.views import side_by_side
from pages.ui.workspace import Workspace
from survcore.errors import InputError
from survcore.explain.selection import Selection
from survcore.figure import Figure
from survcore.models.registry import MODELS
from survcore.runs.plan import Plan
from survcore.runs.sweep import MOST_STEPS, Sweep, cell_plans, spaced, sweep_figures, sweep_plan, sweepable, usual_range
from survcore.service.store import Run


def _axis(state: AxisState, model: str, label: str, default: str) -> tuple[str, tuple[float, ...]]:
    settings = sweepable(model)
    with st.container(horizontal=True):
        menu: dict[str, Any] = {"options": list(settings), "format_func": lambda name: settings[name].label}
        name = ask(st.selectbox, label, state.setting, default, help="The setting to vary.", width=176, **menu)
        setting = settings[name]
        box: dict[str, Any] = {"whole": setting.kind == "int", "help": setting.help, "width": 110}
        ends = zip(("From", "To"), (state.low[name], state.high[name]), usual_range(model, setting), strict=True)
        limits = setting.limits or (setting.low, setting.high)
        low, high = (ask_number(end, choice, usual, limits=limits, **box) for end, choice, usual in ends)
        help = "How many values to try."
        steps = ask_number("Steps", state.steps, 5, limits=(2, MOST_STEPS), whole=True, help=help, width=100)
    return name, spaced(setting, low, high, steps)


def _set_up(ws: Workspace, chosen: ChosenCohort, busy: bool) -> None:
    state, plan = ws.state.research, chosen_plan(ws.state.train, chosen)
    axes = {name: model.sweep_axes for name, model in MODELS.items() if model.sweep_axes}
    model = ask(
        st.radio,
        "Model",
        state.model,
        plan.model if plan.model in axes else next(iter(axes)),
        options=list(axes),
        format_func=lambda name: MODELS[name].title,
        horizontal=True,
        help="Its other settings, the kind of validation and the seed are those of the Train page.",
    )
    plan = sweep_plan(plan if model == plan.model else plan.but(model=model, settings={}))
    rows, row_values = _axis(state.sweeps[model].down, model, "Down", axes[model][0])
    columns, column_values = _axis(state.sweeps[model].across, model, "Across", axes[model][1])
    if plan.validation.resolved(chosen.cohort).scheme == "cv":
        help = "Three take half as long as five, and are enough to compare cells, which all share them."
        folds = ask_number("Folds", state.folds, 3, limits=(2, 20), whole=True, help=help, width=100)
        plan = plan.but(validation={"scheme": "cv", "folds": folds})
    sweep = Sweep(rows=rows, row_values=row_values, columns=columns, column_values=column_values)
    ws.computed(cell_plans, plan, sweep)  # A bad range is refused here, and not after a wait in the queue.
    pressed = st.button("Start the sweep", type="primary", icon=":material/play_arrow:", disabled=busy)
    if pressed and not busy and not screen().refuses("The sweep has not started."):
        ws.start(chosen.cohort, chosen.uploads, plan, sweep)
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


def _watch(ws: Workspace, run: Run, model: str, sweep: Sweep, state: str) -> None:
    if ws.status(run).state != state:
        st.rerun()
    events = run.events()
    show_status(ws, run, events)
    grid = st.grid(2, min_column_width=420, gap=("small", "large"))
    for figure in sweep_figures(model, sweep, events):
        with grid.container():
            _moving_map(figure)


def _choose_cell(ws: Workspace, run: Run, plan: Plan, sweep: Sweep) -> None:
    train, cell = ws.state.train, ws.state.research.runs[run.id].cell

    def choose(selection: Selection) -> None:
        for place in selection.ids:
            row, column = map(int, place.split(","))
            cell.set((row, column))
            use_settings(train, plan.model, plan.full_settings() | sweep.settings_at(row, column))

    show_status(ws, run)
    message = st.container(horizontal=True, vertical_alignment="center")
    side_by_side(sweep_figures(plan.model, sweep, run.events()), f"sweep-{run.id}", on_select=choose)
    values = sweep.settings_at(*place) if (place := cell.get(None)) else {}
    if not (values and has_settings(train, plan.model, values)):
        message.caption("Click a cell to put its settings on the Train page.")
        return
    words = " and ".join(f"{sweepable(plan.model)[name].label.lower()} {value:g}" for name, value in values.items())
    message.markdown(f"The Train page now has {words}. As these patients chose them, its C will flatter a little.")
    message.page_link("pages/train.py", label="Go to Train", icon=":material/arrow_forward:")


def show_sweep(ws: Workspace) -> None:
    run = ws.find_run(ws.state.sweep.get(None))
    state = ws.status(run).state if run else ""
    if chosen := cohort_to_train_on(ws):
        with st.expander(literal(f"Set up a sweep on {chosen.cohort.name or 'the cohort'}"), expanded=not run):
            try:
                _set_up(ws, chosen, busy=state in PACE)
            except InputError as error:  # The last sweep's map stays in view.
                show_error(error)
    elif not run:
        next_step("First choose the patients to learn from.", "data", "Go to Data")
    if run:
        plan, sweep, title = ws.computed(run.plan), ws.computed(run.sweep), run.record().title
        st.subheader(literal(title), anchor=False)
        name_downloads_after(title)
        if state in PACE:
            st.fragment(_watch, run_every=2 * PACE[state])(ws, run, plan.model, sweep, state)
        else:
            _choose_cell(ws, run, plan, sweep)
