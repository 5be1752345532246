"""All that one browser tab has chosen. Widgets only display and edit it; each page declares its part in its folder."""

from pages.ui.choices import Choice, Keyed, Section
from pages.ui.data.state import DataState
from pages.ui.explore.state import ExploreState
from pages.ui.model.state import ModelState
from pages.ui.patient.state import PatientState
from pages.ui.predict.state import PredictState
from pages.ui.research.state import ResearchState
from pages.ui.results.state import ResultsState
from pages.ui.train.state import TrainState
from pages.ui.validate.state import ValidateState


class WorkspaceState(Section):
    run: Choice[str]  # the ID of the open run
    sweep: Choice[str]
    data: DataState
    train: TrainState
    results: Keyed[ResultsState]  # by run
    model: ModelState
    patient: PatientState
    predict: PredictState
    explore: Keyed[ExploreState]  # by the model's source
    research: ResearchState
    validate: ValidateState
