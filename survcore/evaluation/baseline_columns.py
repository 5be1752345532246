"""The columns that are surely known at baseline, and so may define groups of patients; and those that name sites."""

import re

import pandas as pd

from survcore.arrays import Ints
from survcore.data.cohort import Cohort
from survcore.evaluation.schemes import Validation
from survcore.messages import quoted
from survcore.tables.values import as_categories, is_number

_MOST_PREDICTORS = 60
_MOST_LOOKED_AT = 300
DEMOGRAPHIC = frozenset({"age", "sex", "gender", "race", "ethnicity"})
_SITE_WORDS = re.compile(
    r"\b(site|cent(re|er|ro|rum)|zentrum|hosp(ital)?|clinic|inst(itution|itute)?|practice|facility|country|registry)"
    r"(id|no|code|name)?\b"
)
# A "site" may be the tumour's, and a hospital's column may count days or visits.
_OTHER_WORDS = re.compile(
    r"\b(tumou?r|primary|cancer|lesion|anatomic\w*|biopsy|met|metasta\w+|infarct\w*|disease|surg\w+|icd|"
    r"days?|stay|los|length|visits?|admissions?|volume|size|beds|distance)\b"
)
_FEWEST_SITES = 3
_FEWEST_PATIENTS_PER_SITE = 5
# A category of any name is taken for sites if it has this many levels, and fixes a predictor of as many values.
_MANY_VALUES = 8
_ROWS_LOOKED_AT = 20_000


def baseline_columns(cohort: Cohort, rows: Ints) -> dict[str, pd.Series]:
    """These rows of the first predictors, demographics, the site and the time of entry.

    Any other column may have been filled in after the outcome.
    """
    demographic = [name for name in cohort.columns.columns[:_MOST_LOOKED_AT] if name.lower() in DEMOGRAPHIC]
    names = [*cohort.predictors.columns[:_MOST_PREDICTORS], *demographic]
    columns = {name: _column(cohort, name).iloc[rows] for name in names}
    if site := site_column(cohort, fewest=2):
        columns[site] = as_categories(_column(cohort, site).iloc[rows])
    if cohort.outcome.entry is not None:
        columns[cohort.spec.entry or "entry"] = pd.Series(cohort.outcome.entry[rows])
    return columns


def site_column(cohort: Cohort, fewest: int = _FEWEST_SITES) -> str | None:
    """The column that seems to say where each patient was treated, by its name or by having predictors of its own."""
    names = [*cohort.others.columns[:_MOST_LOOKED_AT], *cohort.predictors.columns[:_MOST_LOOKED_AT]]
    named = [name for name in names if _named_like_a_site(name)]
    categories = [name for name in names if name not in named and not is_number(_column(cohort, name))]
    for name in named + categories:
        column = _column(cohort, name)
        if fewest <= (count := column.nunique()) <= len(cohort) / _FEWEST_PATIENTS_PER_SITE and (
            name in named or (count >= _MANY_VALUES and _fixes_a_predictor(column, cohort.predictors))
        ):
            return str(name)
    return None


def unsplit_site(cohort: Cohort, validation: Validation) -> str | None:
    """The `site_column`, if this validation holds out patients at random, and so never a whole site."""
    return None if validation.resolved(cohort).scheme in ("column", "none") else site_column(cohort)


def site_caution(cohort: Cohort, column: str) -> str:
    """Why a random split says nothing of other sites."""
    return (
        f"{quoted(column)} looks like a column of {_column(cohort, column).nunique():,} sites. Each had patients on "
        "both sides of the splits, so these figures, and any win over another model, hold only at the same sites. "
        f"To see how the model does at a new one, split by {quoted(column)}."
    )


def _column(cohort: Cohort, name: str) -> pd.Series:
    return (cohort.predictors if name in cohort.predictors else cohort.others)[name]


def _named_like_a_site(name: str) -> bool:
    words = re.sub(r"[\W\d_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower()
    return bool(_SITE_WORDS.search(words)) and not _OTHER_WORDS.search(words)


def _fixes_a_predictor(column: pd.Series, predictors: pd.DataFrame) -> bool:
    some = slice(None, None, 1 + len(column) // _ROWS_LOOKED_AT)
    by_level = predictors.iloc[some, :_MOST_PREDICTORS].select_dtypes("number").groupby(column[some], observed=True)
    lowest = by_level.min()
    fixed = ((lowest == by_level.max()) | lowest.isna()).all()
    return bool((fixed & (lowest.nunique() >= _MANY_VALUES)).any())
