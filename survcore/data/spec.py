"""Every decision that turns a file into a cohort. These travel in plans and model files, so they hold no patients."""

from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from survcore.choices import Choices
from survcore.messages import quoted, quoted_list
from survcore.tables.options import DateOrder, Kind, ReadOptions

StrayText = Literal["number", "missing", "leave_out"]

DAYS_PER_UNIT = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_YEARS_FOR_AN_AXIS_IN_YEARS = 2


class CohortSpec(Choices):
    """Which columns mean what. Whatever is left as None is proposed, and `Cohort.spec` has it filled in."""

    reading: ReadOptions = ReadOptions()

    time: str  # a duration or, with `start`, the date on which follow-up ended
    time_fallbacks: tuple[str, ...] = ()  # used, in order, where `time` is empty
    time_unit: str = ""
    start: str | None = None
    study_end: date | None = None
    date_order: DateOrder | None = None

    event: str
    event_values: tuple[str, ...] | None = None
    event_if_filled: bool = False
    censored_values: tuple[str, ...] | None = None  # once known, any status in neither list is an error
    competing: tuple[str, ...] | None = None  # censored statuses that prevent the event, such as transplant
    competing_name: str = ""

    id: str | None = None  # "" says that every row is a different patient
    join_id: str | None = None
    join_reading: ReadOptions = ReadOptions()

    predictors: tuple[str, ...] | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    types: dict[str, Kind] = Field(default_factory=dict)
    stray_text: StrayText | None = None  # what to do with cells like "<5" among numbers

    event_name: str = ""  # such as "recurrence or death"
    labels: dict[str, str] = Field(default_factory=dict)  # what to call each column before a clinician
    units: dict[str, str] = Field(default_factory=dict)

    accept_dropped: bool = False
    followed_from_zero: bool = False

    @field_validator("time_unit", mode="before")
    @classmethod
    def _usual_spelling(cls, unit: str | None) -> str:
        typed = str(unit or "").strip()
        short = {"hr": "hour", "wk": "week", "yr": "year"}.get(stem := typed.lower().rstrip("s"), stem)
        return next((known for known in DAYS_PER_UNIT if short and known.startswith(short) and short != "m"), typed)

    @field_validator("study_end", mode="before")
    @classmethod
    def _year_first(cls, day: Any) -> Any:
        try:
            return date.fromisoformat(day) if isinstance(day, str) else day
        except ValueError:
            raise ValueError("write a real date with the year first, such as 2020-12-31") from None

    @field_validator("event_values", "censored_values", "competing", mode="before")
    @classmethod
    def _as_text(cls, values: Any) -> Any:
        if values is None:
            return None
        return tuple(map(str, values if isinstance(values, list | tuple | set) else [values]))

    @property
    def time_columns(self) -> tuple[str, ...]:
        return (self.time, *self.time_fallbacks)

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*([self.start] if self.start else []), *self.time_columns, self.event]))

    @property
    def time_label(self) -> str:
        return f"Time ({self.time_unit})" if self.time_unit else "Time"

    def time_axis(self, last: float) -> tuple[str, float]:
        """The label of a time axis that runs to `last`, and what times are divided by: years, once there are some."""
        per_year = DAYS_PER_UNIT["years"] / DAYS_PER_UNIT.get(self.time_unit, float("nan"))
        return ("Time (years)", per_year) if last >= _YEARS_FOR_AN_AXIS_IN_YEARS * per_year else (self.time_label, 1.0)

    def column_in_words(self, name: str, with_unit: bool = True) -> str:
        """Such as "Tumour size (mm)" for the column "tsize"; the column's own name unless it was given a label."""
        label, unit = self.labels.get(name) or name, self.units.get(name, "")
        return f"{label} ({unit})" if with_unit and unit and f"({unit})" not in label else label

    @property
    def event_in_words(self) -> str:
        """What follows "the risk of": the event's name, such as "death", or else "the event"."""
        return self.event_name or "the event"

    @property
    def event_words(self) -> str:
        """Such as: “Status” is “Dead”."""
        return f"{quoted(self.event)} is {'filled' if self.event_if_filled else quoted_list(self.event_values or ())}"

    @property
    def outcome_words(self) -> str:
        """What a model predicts, for someone who never saw its table."""
        if self.event_name:
            origin = f", with time counted from {quoted(self.column_in_words(self.start))}" if self.start else ""
            return f"The event is {self.event_name}{origin}."
        timing = f"counted from {quoted(self.start)}" if self.start else f"as in {quoted(self.time)}"
        return f"“The event” means that {self.event_words}, with time {timing}."

    @property
    def caveat(self) -> str:
        """The words that must follow every risk when a competing status was censored."""
        if not self.competing:
            return ""
        values = " or ".join(value if len(value) > 3 else f"{self.event} “{value}”" for value in self.competing)
        return f"if {self.competing_name or values} could not occur"

    def with_event(self, event: str, values: tuple[str, ...] | None) -> Self:
        """Another status column or coding, forgetting what was settled about the old one."""
        return self.but(event=event, event_values=values, event_if_filled=False, censored_values=None, competing=None)

    def for_another_table(self) -> Self:
        """Without the answers that held only for the file that the model was trained on."""
        reading = ReadOptions(missing=self.reading.missing, repeated_names=self.reading.repeated_names)
        return self.but(
            reading=reading,
            join_reading=ReadOptions(),
            join_id=None,
            date_order=None,
            study_end=None,
            accept_dropped=False,
        )
