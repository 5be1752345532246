"""What the Explore page's views share."""

from dataclasses import dataclass

import streamlit as st

from pages.ui.explore.state import ExploreState
from pages.ui.frame import stop
from pages.ui.model.source import time_input
from pages.ui.predict.patients import PatientList, new_patients, training_patients
from pages.ui.workspace import Workspace
from survcore.models.fitted import FittedModel
from survcore.runs.result import Result


@dataclass(frozen=True)
class Subject:
    """The model being explored, its run's ID or file's digest, and its run's result unless it is a file."""

    ws: Workspace
    model: FittedModel
    source: str
    result: Result | None

    @property
    def state(self) -> ExploreState:
        return self.ws.state.explore[self.source]

    def horizon_input(self) -> float:
        return time_input(self.ws, self.model, self.source)

    def patients(self) -> PatientList:
        """The run's own or, for a model file, an uploaded table. The page stops until there are some."""
        if self.result:
            return training_patients(self.ws, self.result, self.source)
        st.caption("A model file holds no patients, so this view needs a table with the model’s columns.")
        return new_patients(self.ws, self.model) or stop()
