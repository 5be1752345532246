"""Whether the risks are right within each large subgroup, which being right overall does not ensure."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from survcore.data.cohort import Cohort
from survcore.data.summary import as_groups
from survcore.evaluation.baseline_columns import baseline_columns
from survcore.evaluation.censoring import Censoring
from survcore.evaluation.influence import squared_sum

LARGE_SHARE = 0.1
# With fewer events, whether observed or expected, the normal approximation fails.
_FEWEST_EVENTS = 10


@dataclass(frozen=True)
class SubgroupRisk:
    """The observed and mean predicted risk of the patients with one `level` of a `column`, and a test of the gap."""

    column: str
    level: str
    observed: float
    predicted: float
    p_value: float


def subgroup_risks(censoring: Censoring, cohort: Cohort, horizon: float) -> list[SubgroupRisk]:
    """For each level, or third of a number, that holds `LARGE_SHARE` of the patients.

        z = Σ (pseudo-value − risk) / √ Σ (pseudo-value − risk − their mean)²

    A patient's repeats are summed before squaring. The variance is at least the binomial one, Σ risk (1 − risk), as a
    group that happens to have few events also has little spread.
    """
    held_out, found = censoring.held_out, []
    risk, pseudo = held_out.risk(horizon), censoring.pseudo_values(horizon)
    for column, values in baseline_columns(cohort, held_out.rows).items():
        levels = as_groups(values)
        for code, level in enumerate(levels.categories):
            own = np.flatnonzero(levels.codes == code)
            if not LARGE_SHARE <= len(own) / len(risk) < 1:
                continue
            observed, predicted = pseudo[own].mean(), risk[own].mean()
            if max(observed, predicted) * len(own) * len(held_out.patients) / len(risk) < _FEWEST_EVENTS:
                continue
            gaps = (pseudo - risk - (observed - predicted)) * (levels.codes == code)
            variance = np.max([squared_sum(held_out, gaps), risk[own] @ (1 - risk[own]), 1.0])
            p_value = 2 * ndtr(-abs(observed - predicted) * len(own) / np.sqrt(variance))
            found.append(SubgroupRisk(column, str(level), float(observed.clip(0, 1)), float(predicted), float(p_value)))
    return found
