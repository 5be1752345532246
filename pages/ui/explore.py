"""What the Explore page's views share."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from pages.ui.model_source import run_of
from pages.ui.patients import Patients, new_patients, training_patients
from pages.ui.session import Workspace
from survcore.models.fitted import FittedModel
from survcore.runs.result import Result


@dataclass(frozen=True)
class Subject:
    """The model being explored, and its name in keys."""

    ws: Workspace
    model: FittedModel
    key: str

    @cached_property
    def result(self) -> Result | None:
        """None for a model file."""
        return run_of(self.ws, self.model)

    def patients(self) -> Patients:
        """The run's own or, for a model file, an uploaded table. The page stops until there are some."""
        if self.result:
            return training_patients(self.ws, self.result, self.key)
        st.caption("A model file holds no patients, so this view needs a table with the model’s columns.")
        return new_patients(self.ws, self.model, self.key) or st.stop()
