"""For researchers: sweep two settings, compare runs, review a search, and repeat a run outside the dashboard."""

from functools import partial

from pages.ui.frame import page
from pages.ui.research.runs import show_comparison, show_recipes, show_search
from pages.ui.research.sweep import show_sweep
from pages.ui.views import show_open_tab

with page("Research", "Map two settings, compare runs, or take a run into your own code.") as ws:
    views = {"Sweep": show_sweep, "Compare runs": show_comparison, "Repeat in code": show_recipes}
    if ws.run and (result := ws.result(ws.run)) and result.trials:
        views["Search"] = show_search
    show_open_tab({title: partial(show, ws) for title, show in views.items()}, "research/tab")
