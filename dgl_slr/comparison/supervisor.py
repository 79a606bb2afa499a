"""Gives each run its own process, with a cap on time and memory.

`run_all` starts this module as a program. It imports the libraries once and forks for each run, so a run
neither pays for the imports nor, as under `multiprocessing`, executes the user's script again.
"""

from __future__ import annotations

import contextlib
import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from importlib import import_module
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from dgl_slr._errors import InputError, Notice
from dgl_slr.comparison.measure import Job, Row, measure

_POLL_SECONDS = 0.05
_PRELOADED = ("sklearn.metrics", "sklearn.linear_model", "torch._dynamo", "numba.np.arraymath")


class Limits(NamedTuple):
    seconds: float
    gigabytes: float
    processes: int


def run_all(jobs: Sequence[Job], limits: Limits) -> Iterator[tuple[int, Row]]:
    """Each job's position and figures, as it ends. `status` is "ok", or says why there are no figures."""
    if not jobs:
        return
    with tempfile.TemporaryFile() as orders:
        pickle.dump((list(jobs), tuple(limits)), orders)
        orders.seek(0)
        command = [sys.executable, "-c", f"from {__name__} import serve; serve()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        with psutil.Popen(command, stdin=orders, stdout=subprocess.PIPE, env=environment, text=True) as server:
            try:
                for _ in jobs:
                    if not (line := server.stdout.readline()):
                        raise ChildProcessError(f"the process that starts the runs ended with status {server.wait()}")
                    yield tuple(json.loads(line))
            finally:
                with contextlib.suppress(psutil.NoSuchProcess):
                    for process in [*server.children(), server]:
                        process.kill()


def serve() -> None:
    results = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Whatever a library prints must not mix with the results.
    jobs, caps = pickle.load(sys.stdin.buffer)
    limits, waiting = Limits(*caps), list(enumerate(jobs))[::-1]
    running: dict[int, _Run] = {}
    for name in _PRELOADED:
        import_module(name)
    with contextlib.suppress(KeyboardInterrupt):
        while waiting or running:
            while waiting and len(running) < limits.processes:
                index, job = waiting.pop()
                running[index] = _Run(job, limits)
            wait([run.pipe for run in running.values()], _POLL_SECONDS)
            for index, run in list(running.items()):
                if (row := run.poll()) is not None:
                    print(json.dumps([index, row]), file=results)
                    del running[index]


class _Run:
    def __init__(self, job: Job, limits: Limits) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.pipe, sender = context.Pipe(duplex=False)
        self.process = context.Process(target=_work, args=(job, sender), daemon=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Of forking beside BLAS's idle threads.
            self.process.start()
        sender.close()
        self.limits, self.start, self.peak = limits, time.monotonic(), 0.0

    def poll(self) -> Row | None:
        """The row, once the run has ended or been stopped."""
        with contextlib.suppress(psutil.NoSuchProcess):
            self.peak = max(self.peak, psutil.Process(self.process.pid).memory_info().rss / 2**20)
        if self.pipe.poll():
            try:
                row = self.pipe.recv()
            except EOFError:
                self.process.join()
                row = {"status": f"failed: the process ended with status {self.process.exitcode}"}
            self.peak = max(self.peak, row.get("peak_mb", 0))
        elif time.monotonic() - self.start > self.limits.seconds:
            row = {"status": f"over the time limit of {self.limits.seconds:g} s"}
        else:
            row = None
        if self.peak > 1024 * self.limits.gigabytes:
            row = {"status": f"over the memory limit of {self.limits.gigabytes:g} GB"}
        if row is None:
            return None
        self.process.kill()
        self.process.join()
        self.pipe.close()
        return row | {"peak_mb": self.peak}


def _work(job: Job, pipe: Connection) -> None:
    warnings.simplefilter("ignore", Notice)
    try:
        row = {"status": "ok"} | measure(job)
    except KeyboardInterrupt:
        return
    except Exception as error:  # One method's failure is a row, and the others go on.
        kind = "refused" if isinstance(error, (InputError, MemoryError)) else f"failed: {type(error).__name__}"
        row = {"status": f"{kind}: {' '.join(str(error).split())[:300]}"}
    if sys.platform == "linux":  # The exact peak, which polling can miss.
        row["peak_mb"] = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    pipe.send(row)
