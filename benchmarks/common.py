"""What the benchmarks share: timing, options, resumable result files and tables."""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

import dgl_slr as slr
from dgl_slr._files import write_whole
from dgl_slr.comparison.resume import ResultsFile, Row
from dgl_slr.comparison.tables import markdown
from dgl_slr.graph.keys import first_edges
from dgl_slr.graph.links import Links

RESULTS = Path(__file__).parent / "results"


def use_threads(count: int) -> None:
    """Limit torch, the kernels and BLAS to this many threads."""
    torch.set_num_threads(count)
    threadpool_limits(count)


def timed(run: Callable[[], Any]) -> tuple[Any, float]:
    """The result of one call, and its seconds."""
    start = time.perf_counter()
    result = run()
    return result, time.perf_counter() - start


def seconds(run: Callable[[], Any], repeats: int = 5) -> float:
    """The median seconds of `repeats` calls, after one that warms up."""
    run()
    times = [timed(run)[1] for _ in range(repeats)]
    return float(np.median(times))


def peak_gigabytes() -> float:
    """The most memory that this process has held so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    units_in_a_gigabyte = 2**30 if sys.platform == "darwin" else 2**20  # macOS counts bytes, and Linux kilobytes.
    return peak / units_in_a_gigabyte


def in_own_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a fresh process, so that its peak memory is its own."""
    with ProcessPoolExecutor(max_workers=1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def network(name: str) -> slr.Network:
    """A data set by its name, or a graph file by its path."""
    return slr.datasets.find(name)


def numbered(num_nodes: int, edges: np.ndarray) -> slr.Network:
    """The simple graph of `edges` [n, 2], whose ids are the node numbers. It keeps the nodes without links."""
    edges = edges.astype(np.int64)
    return slr.Network(Links(num_nodes, edges[first_edges(edges, num_nodes)]))


def precision(model: slr.Predictor, split: slr.evaluation.Split, exhaustive: bool = True) -> float:
    """The percentage of hidden links among the k best of all non-links, for as many k as there are hidden links."""
    top = model.recommend(k=len(split.test.pos), exhaustive=exhaustive)
    suggested, hidden = (split.train.links.keys(split.train.pair_numbers(pairs)) for pairs in (top, split.test.pos))
    return 100 * np.isin(suggested, hidden).mean()


def short_name(name: str) -> str:
    """A graph's name for a table: `data/USAir.txt.gz` gives `USAir`."""
    return Path(name).name.partition(".")[0]


def parser(
    doc: str | None, name: str, graphs: Iterable[str] = (), resumable: bool = False, with_device: bool = False
) -> argparse.ArgumentParser:
    """A benchmark's command line, with `--output`.

    Parameters
    ----------
    doc : str
        The text of `--help`.
    name : str
        The default output is results/NAME.csv.
    graphs : list of str, default ()
        If there are any, they are the default of an option `--graphs`.
    resumable : bool, default False
        Add the option `--jobs`, for `resume`.
    with_device : bool, default False
        Add the option `--device`.
    """
    result = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawDescriptionHelpFormatter)
    result.add_argument("--output", type=Path, default=RESULTS / f"{name}.csv")
    if graphs:
        result.add_argument("--graphs", nargs="+", default=list(graphs), help="data sets or files")
    if resumable:
        result.add_argument("--jobs", type=int, default=1, help="processes, each on one thread")
    if with_device:
        result.add_argument("--device", default="auto", help="auto, cpu or cuda")
    return result


def variant(path: Path, name: str) -> Path:
    """A file beside `path`: `zinc.csv` and "gin" give `zinc_gin.csv`."""
    return path.with_stem(f"{path.stem}_{name}")


def resume(path: Path, jobs: list[Row], work: Callable[..., list[Row]], processes: int) -> pd.DataFrame:
    """Call `work(**job)` for each job that has no rows in the file yet, and return the rows of all jobs.

    Parameters
    ----------
    path : Path
        The CSV file, which is written after every job.
    jobs : list of dict
        All have the same keys, which become the first columns.
    work : callable
        Returns a list of rows. It runs in another process, so it must be importable.
    processes : int
        How many jobs run at a time, each on one thread.
    """

    def execute(positions: list[int]) -> Iterator[tuple[int, list[Row]]]:
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(processes, mp_context=context, initializer=use_threads, initargs=(1,)) as pool:
            position_of = {pool.submit(work, **jobs[position]): position for position in positions}
            for future in as_completed(position_of):
                yield position_of[future], future.result()

    return ResultsFile(path, key_columns=list(jobs[0])).complete(jobs, execute)


def save(table: pd.DataFrame, path: Path) -> None:
    """Write a table as CSV, with six significant digits."""
    write_whole(path, table.to_csv(index=False, float_format="%.6g").encode())


def mean_and_deviation(values: pd.Series, digits: int = 1) -> str:
    """The mean and the standard deviation, which a single value does not have."""
    mean = f"{values.mean():.{digits}f}"
    if len(values) < 2:
        return mean
    return f"{mean} ± {values.std():.{digits}f}"


def show(table: pd.DataFrame) -> None:
    """Print a table as Markdown."""
    print(markdown(table))


def report(rows: list[Row], path: Path) -> pd.DataFrame:
    """Save the rows, print them, and return them as a table."""
    table = pd.DataFrame(rows)
    save(table, path)
    show(table)
    return table
