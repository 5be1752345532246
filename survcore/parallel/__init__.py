"""The one parallel layer: trials, folds, resamples and sweep cells, on local processes or a Dask cluster."""

from survcore.parallel.helpers import copy_this_process, cores, warm_up
from survcore.parallel.tasks import map_on_running_helpers, run_tasks, using
from survcore.parallel.threads import single_threaded, stay_single_threaded

__all__ = [
    "copy_this_process",
    "cores",
    "map_on_running_helpers",
    "run_tasks",
    "single_threaded",
    "stay_single_threaded",
    "using",
    "warm_up",
]
