"""Start the kind of workers that a command asks for."""

from contextlib import closing

from stackbike.errors import StackbikeError, require_extra
from stackbike.execution.jobs import Workers

MOST_JOBS = 256


def start_workers(
    jobs: int | None = None, scheduler: str | None = None, *, early: bool = False
) -> closing[Workers]:
    """Local workers start with their first job, or `early` if jobs are sure to come."""
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise StackbikeError(f"--jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
    if scheduler:
        require_extra("dask", "distributed", "--scheduler")
        from stackbike.execution.cluster import ClusterWorkers

        return closing(ClusterWorkers(scheduler, jobs))
    from stackbike.execution.local import LocalWorkers

    return closing(LocalWorkers(jobs, early))
