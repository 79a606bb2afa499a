"""Timing, resumable result files and tables."""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

import dgl_slr as slr
from dgl_slr._files import write_whole
from dgl_slr.comparison.tables import markdown

RESULTS = Path(__file__).parent / "results"
Row = dict[str, Any]


def use_threads(count: int) -> None:
    torch.set_num_threads(count)
    threadpool_limits(count)


def timed(run: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def seconds(run: Callable[[], Any], repeats: int = 5) -> float:
    """The median of `repeats` runs, after one that warms up."""
    run()
    return float(np.median([timed(run)[1] for _ in range(repeats)]))


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def in_own_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run in a fresh process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


network = slr.datasets.find


def short_name(name: str) -> str:
    return Path(name).name.partition(".")[0]


def parser(doc: str | None, name: str, graphs: Iterable[str] = (), resumable: bool = False) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawDescriptionHelpFormatter)
    result.add_argument("--output", type=Path, default=RESULTS / f"{name}.csv")
    if graphs:
        result.add_argument("--graphs", nargs="+", default=list(graphs), help="data sets or files")
    if resumable:
        result.add_argument("--jobs", type=int, default=1, help="processes, each on one thread")
    return result


def variant(path: Path, name: str) -> Path:
    return path.with_stem(f"{path.stem}_{name}")


def resume(path: Path, jobs: list[Row], work: Callable[..., list[Row]], processes: int) -> pd.DataFrame:
    """Run `work(**job)` for the jobs that have no rows in `path` yet, saving after each. Returns the jobs' rows."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""]) if path.exists() else pd.DataFrame()

    def rows_of(job: Row) -> pd.DataFrame:
        return table[(table[list(job)] == pd.Series(job)).all(axis=1)] if len(table) else table

    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), use_threads, (1,)) as pool:
        running = {pool.submit(work, **job): job for job in jobs if rows_of(job).empty}
        for done, future in enumerate(as_completed(running), 1):
            table = pd.concat(
                [table, pd.DataFrame([running[future] | row for row in future.result()])], ignore_index=True
            )
            save(table, path)
            print(f"{done}/{len(running)} {running[future]}", file=sys.stderr, flush=True)
    return pd.concat([rows_of(job) for job in jobs], ignore_index=True)


def save(table: pd.DataFrame, path: Path) -> None:
    write_whole(path, table.to_csv(index=False, float_format="%.6g").encode())


def mean_and_deviation(values: pd.Series, digits: int = 1) -> str:
    return (
        f"{values.mean():.{digits}f} ± {values.std():.{digits}f}" if len(values) > 1 else f"{values.mean():.{digits}f}"
    )


def show(table: pd.DataFrame) -> None:
    print(markdown(table))


def report(rows: list[Row], path: Path) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    save(table, path)
    show(table)
    return table
