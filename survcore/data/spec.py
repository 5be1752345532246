"""Every decision that turns a file into a cohort. These travel in plans and model files, so they hold no patients."""

from datetime import date
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, FiniteFloat, field_validator

from survcore.choices import Request
from survcore.messages import quoted, quoted_list
from survcore.tables.options import DateOrder, Kind, ReadOptions

StrayText = Literal["number", "missing", "leave_out"]
Meaning = Literal["event", "competing", "censored", "unknown"]
Repeats = Literal["first", "last", "drop_patients", "drop_columns"]

DAYS_PER_UNIT = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_YEARS_FOR_AN_AXIS_IN_YEARS = 2
_LONGEST_CODE = 3  # a status this short, such as "2" or "CL", means nothing without its column

_FOR_ONE_FILE = (
    *("join_reading", "join_id", "join_repeats", "repeats", "alike_in", "date_order", "study_end"),
    *("unreadable_cells", "event_time_conflicts", "accept_dropped", "keep_values"),
)
_OPTIONAL = ("where", "visit_time", "event_time", "id", "or_events", "competing_events", "blank_status")

_CODING = {"event", "event_values", "event_if_filled", "statuses"}
_ROLES = {"time", "time_fallbacks", "start", "entry", "event", "event_time", "or_events", "competing_events", "id"}
_COLUMNS = _ROLES | {"visit_time", "landmark", "repeats", "join_id", "types", "bands", "merge"}
_GROUNDS = {
    "event_values": {"event", "event_if_filled"},
    "event_if_filled": _CODING,
    "censored_values": _CODING | {"competing"},
    "competing": _CODING,
    "censor_competing": {"event", "competing", "competing_events", "statuses"},
    "or_events": {"time", "event"},
    "competing_events": {"time", "event"},
    "event_time": {"time", "time_fallbacks", "start", "event", "event_values"},
    "time_unit": {"time", "start", "since_entry"},
    "predictors": _COLUMNS,
    "types": _COLUMNS | {"reading", "missing", "stray_text", "stray_cells"},
    "core": _COLUMNS | {"predictors", "include", "exclude"},
    "alike_in": _COLUMNS | {"predictors", "include", "exclude"},
}


class Endpoint(NamedTuple):
    """A further outcome with columns of its own. Without `value`, its status must be plain, such as 0/1."""

    time: str
    status: str
    value: str | None = None


class CohortSpec(Request):
    """Which columns mean what, and the steps from a table to a cohort. docs/data.md describes each field.

    Whatever is left as None is proposed or asked about, and `Cohort.spec` has it filled in. `but` makes a changed
    copy, in which whatever was proposed on other grounds is open again.

    Examples
    --------
    >>> CohortSpec(time="ptime", event="pstat", competing_events=[("futime", "death")], where=["age>=50"]).time
    'ptime'
    """

    GROUNDS = _GROUNDS

    reading: ReadOptions = ReadOptions()
    missing: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # each column's own codes for missing
    where: tuple[str, ...] = ()  # conditions such as "PARAMCD=OS" or "age>=18"

    time: str  # a duration or, with `start`, the date on which follow-up ended
    time_fallbacks: tuple[str, ...] = ()  # used, in order, where `time` is empty
    event_time: str | None = None  # times the event wherever it is filled; "" says that no column does
    event_time_conflicts: Literal["event", "censored", "leave_out"] | None = None  # censored, yet with such a time
    time_unit: str = ""
    start: str | None = None
    study_end: date | None = None
    date_order: DateOrder | None = None
    entry: str | None = None  # at risk only from this time, on the scale of `time`
    since_entry: Literal["hours", "days", "weeks", "months", "years"] | None = None  # see `outcome.times.on_age_scale`
    stop_at: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    visit_time: str | None = None  # rows are visits, and this is when each took place
    landmark: float = Field(default=0, ge=0, allow_inf_nan=False)  # becomes time zero
    window_unit: str = ""  # of `stop_at` and `landmark`, when a model's spec meets a table with another unit

    event: str
    event_values: tuple[str, ...] | None = None
    event_if_filled: bool = False
    censored_values: tuple[str, ...] | None = None  # once known, a status that is in no list is asked about
    competing: tuple[str, ...] | None = None  # statuses that rule the event out, such as transplant
    statuses: dict[str, Meaning] = Field(default_factory=dict)  # overrules those three lists
    blank_status: Literal["censored", "unknown"] | None = None
    unreadable_cells: Literal["blank", "leave_out"] | None = None  # such as #VALUE!, where a blank means no event
    or_events: tuple[Endpoint, ...] = ()  # the event is whichever comes first
    competing_events: tuple[Endpoint, ...] = ()
    not_competing: tuple[str, ...] = ()  # statuses of other endpoints that leave the event possible
    competing_name: str = ""
    censor_competing: bool = False  # gives risks "if ... could not occur" instead of real ones

    id: str | None = None  # "" says that every row is a different patient
    repeats: Repeats | None = None  # for a patient whose rows disagree
    alike_in: tuple[str, ...] | None = None  # rows with equal outcomes and equal cells here are never split up
    join_id: str | None = None
    join_by_start: bool = False  # one table's IDs go on after the other's, as sample barcodes do
    join_repeats: Repeats | None = None
    join_reading: ReadOptions = ReadOptions()

    predictors: tuple[str, ...] | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    core: tuple[str, ...] | None = None  # predictors that many others must not drown
    types: dict[str, Kind] = Field(default_factory=dict)
    stray_text: StrayText | None = None  # what to do with cells like "<5" among numbers
    stray_cells: dict[str, Literal["number", "missing"]] = Field(default_factory=dict)  # the same, by column
    merge: dict[str, dict[str, str]] = Field(default_factory=dict)  # by column, the new name of each level
    bands: dict[str, tuple[FiniteFloat, ...]] = Field(default_factory=dict)  # by column, where each band begins

    event_name: str = ""  # such as "recurrence or death"
    labels: dict[str, str] = Field(default_factory=dict)  # what to call each column before a clinician
    units: dict[str, str] = Field(default_factory=dict)

    keep_values: tuple[str, ...] = ()  # columns whose odd numbers or dates are meant
    keep_all_values: bool = False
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

    @field_validator("or_events", "competing_events", mode="before")
    @classmethod
    def _as_endpoints(cls, endpoints: Any) -> Any:
        if not all(isinstance(each, list | tuple) and len(each) in (2, 3) for each in endpoints):
            raise ValueError("give each endpoint as a time column, a status column and perhaps the event's value")
        return tuple(tuple(part if part is None else str(part) for part in each) for each in endpoints)

    @field_validator("merge")
    @classmethod
    def _final_names(cls, merge: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        """Merging twice must change nothing, as a model is also handed patients whose levels are merged already."""
        for names in merge.values():
            if twice := [new for new in names.values() if names.get(new, new) != new]:
                raise ValueError(f"{quoted_list(twice)} is both an old and a new name; choose another new one")
        return merge

    @field_validator("bands")
    @classmethod
    def _rising(cls, bands: dict[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
        if not all(bands.values()):
            raise ValueError("give at least one number to cut at")
        return {name: tuple(sorted(set(cuts))) for name, cuts in bands.items()}

    @property
    def time_columns(self) -> tuple[str, ...]:
        return (self.time, *self.time_fallbacks)

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        further = (name for each in (*self.or_events, *self.competing_events) for name in (each.time, each.status))
        names = (self.start, self.entry, *self.time_columns, self.event_time, self.event, *further)
        return tuple(dict.fromkeys(filter(None, names)))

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
        own = f"{quoted(self.event)} is {'filled' if self.event_if_filled else quoted_list(self.event_values or ())}"
        further = (quoted(each.status) + (f" is {quoted(each.value)}" if each.value else "") for each in self.or_events)
        return " or ".join([own, *further]) + ", whichever comes first" * bool(self.or_events)

    @property
    def outcome_words(self) -> str:
        """What a model predicts, for someone who never saw its table."""
        landmark = f"{self.landmark:g} {self.time_unit}".rstrip()
        since = f" Risks count from the landmark at {landmark}." if self.landmark else ""
        if self.event_name:
            origin = f", with time counted from {quoted(self.column_in_words(self.start))}" if self.start else ""
            return f"The event is {self.event_name}{origin}.{since}"
        timing = f"counted from {quoted(self.start)}" if self.start else f"as in {quoted(self.time)}"
        return f"“The event” means that {self.event_words}, with time {timing}.{since}"

    @property
    def competing_in_words(self) -> str:
        """What rules the event out, such as "transplant"; "" if nothing does."""
        endings: list[tuple[str, str | None]] = [(self.event, value) for value in self.competing or ()]
        endings += [(each.status, each.value) for each in self.competing_events]
        names = " or ".join(dict.fromkeys(_ending_in_words(column, value) for column, value in endings))
        return names and (self.competing_name or names)

    @property
    def caveat(self) -> str:
        """The words that must follow every risk when a competing event was censored."""
        censored = self.censor_competing and self.competing_in_words
        return f"if {censored} could not occur" if censored else ""

    def but(self, **changes: Any) -> Self:
        """A checked copy with a further request. Asking for a column lifts its earlier exclusion."""
        updated = super().but(**changes)
        wanted = {
            name for field in changes.keys() & {"predictors", "include"} for name in getattr(updated, field) or ()
        }
        if "exclude" in changes or not wanted.intersection(updated.exclude):
            return updated
        return updated.rewritten(exclude=[name for name in updated.exclude if name not in wanted])

    def with_event(self, event: str, values: tuple[str, ...] | None) -> Self:
        """Another status column or coding, forgetting what was settled about the old one."""
        coding = {"event_values": values, "event_if_filled": False, "censored_values": None, "competing": None}
        same = event == self.event and set(self.event_values or values or ()) == set(map(str, values or ()))
        return self.but(event=event, event_name=self.event_name * same, **coding, statuses={}, blank_status=None)

    def for_another_table(self) -> Self:
        """Without the answers that held only for the file that the model was trained on.

        The rest is firm, except the fields that such a table may do without: those count as decided, not as asked for.
        """
        reading = ReadOptions(missing=self.reading.missing, repeated_names=self.reading.repeated_names)
        fields = type(self).model_fields
        unsaid = {name: fields[name].default for name in (*_FOR_ONE_FILE, *_OPTIONAL)}
        fresh = self.but(asked={}).but(reading=reading, window_unit=self.time_unit, **unsaid)
        return fresh.deciding(**{name: getattr(self, name) for name in _OPTIONAL})


def _ending_in_words(column: str, value: str | None) -> str:
    if value is None:
        return column
    return value if len(value) > _LONGEST_CODE else f"{column} “{value}”"
