"""Question the model: what drives its risks, its latent space, and treatment."""

from collections.abc import Callable
from functools import partial

from pages.ui.explore.drivers import show_drivers, show_effects
from pages.ui.explore.latent import show_latent_space
from pages.ui.explore.stability import show_stability
from pages.ui.explore.subject import Subject
from pages.ui.explore.treatment import show_treatment
from pages.ui.frame import page
from pages.ui.model.source import model_input
from pages.ui.views import show_open_tab
from survcore.models.abilities import Reconstructs

with page("Explore", "See what the model has learnt. All of it describes associations, not causes.") as ws:
    chosen = model_input(ws)
    subject = Subject(ws, chosen.model, chosen.source, chosen.result)
    views: dict[str, Callable[[Subject], None]] = {"What drives risk": show_drivers, "Effect curves": show_effects}
    if subject.model.can(Reconstructs):
        views["Latent space"] = show_latent_space
    views["Treatment"] = show_treatment
    if subject.result:
        views["Stability"] = partial(show_stability, subject.result)
    show_open_tab({title: partial(show, subject) for title, show in views.items()}, "explore/tab")
