import pytest
from helpers import using_threads
from threadpoolctl import threadpool_limits

from dgl_slr.comparison import runs, timing
from dgl_slr.comparison.measure import measure


@pytest.fixture(scope="module")
def runs_in_this_process():
    """`compare` does its runs without workers, and times each call only once."""

    def run_all(jobs, limits):
        for position, job in enumerate(jobs):
            with using_threads(1), threadpool_limits(1):  # These undo what a run sets.
                figures = measure(job)
            yield position, figures | {"status": "ok", "peak_mb": 1.0}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "run_all", run_all)
        patch.setattr(timing, "_MAX_REPEATS", 1)
        yield
