"""The files that `dgl-slr benchmark` leaves in its folder."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from dgl_slr import plot
from dgl_slr._files import write_whole
from dgl_slr.comparison.tables import markdown, summarize

_PLOTS = {
    "curve": plot.time_against_pairs,
    "cold_s": plot.time_against_size,
    "pairs_per_s": plot.accuracy_against_throughput,
}


def write_summary(runs: pd.DataFrame, folder: Path) -> None:
    """The Markdown table, and each plot that the runs have figures for."""
    first = runs.iloc[0]
    timing = f" Inference times are for {first['pairs']:,} random pairs." if first["pairs"] else ""
    method = (
        "Metrics are in percent: means over seeds, with 95% intervals. Times and memory are medians."
        f"{timing}\nThreads: {first['threads']}. Hardware: {first['hardware']}.\nVersions: {first['versions']}.\n"
    )
    write_whole(folder / "summary.md", f"{markdown(summarize(runs))}\n{method}".encode())
    for needed, draw in _PLOTS.items():
        if runs[needed].notna().any():
            write_whole(folder / f"{draw.__name__}.png", draw(runs).render())
