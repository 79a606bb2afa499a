"""The rows of `compare`, averaged over seeds, and tables as Markdown."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from dgl_slr.comparison.runs import COSTS, DEVICE_COSTS, METRICS

_HEADINGS = {
    "auc": "AUC", "ap": "AP", "mrr": "MRR", "hits@20": "Hits@20", "hits@50": "Hits@50", "hits@100": "Hits@100",
    "fit_s": "Fit, s", "preprocess_s": "Preprocess, s", "cold_s": "Cold, s", "warm_s": "Warm, s",
    "pairs_per_s": "Pairs/s", "peak_mb": "Peak MB", "warm_host_s": "Warm on host, s",
    "warm_device_s": "Warm on GPU, s", "peak_device_mb": "Peak GPU MB",
}  # fmt: skip


def summarize(runs: pd.DataFrame) -> pd.DataFrame:
    """A row of text for each graph and method of `compare`'s result.

    A metric is in percent: the mean over seeds with its 95% Student interval. A cost is the median. The note
    tells of runs without figures and of extrapolated times.
    """
    rows = []
    for (graph, method), group in runs.groupby(["graph", "method"], sort=False):
        done = group[group["status"] == "ok"]
        row = {"Graph": graph, "Method": method, "Runs": len(done)}
        if len(done):
            row |= {_HEADINGS[name]: mean_and_interval(100 * done[name]) for name in METRICS}
            row |= {_HEADINGS[name]: _cell(done[name].dropna().median()) for name in COSTS + DEVICE_COSTS}
        notes = [f"{count} {status}" for status, count in group["status"].value_counts().items() if status != "ok"]
        if (done["timed_pairs"] < done["pairs"]).any():
            notes.append(f"times extrapolated from {done['timed_pairs'].min():,.0f} pairs")
        rows.append(row | {"Note": "; ".join(notes)})
    table = pd.DataFrame(
        rows, columns=["Graph", "Method", "Runs", *map(_HEADINGS.get, METRICS + COSTS + DEVICE_COSTS), "Note"]
    )
    table = table.fillna("")
    return table.loc[:, table.ne("").any()]


def mean_and_interval(values: pd.Series, digits: int = 1) -> str:
    """The mean and the half-width of its 95% Student interval, which one value does not have."""
    from scipy.stats import t

    mean = f"{values.mean():.{digits}f}"
    return f"{mean} ± {t.ppf(0.975, len(values) - 1) * values.sem():.{digits}f}" if len(values) > 1 else mean


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) and not isinstance(value, bool) else str(value)


def markdown(table: pd.DataFrame) -> str:
    """A Markdown table in which text stays text."""

    def line(cells: object) -> str:
        texts = (re.sub(r"([\\|<>*`\[\]&]|\b_)", r"\\\1", " ".join(_cell(cell).split())) for cell in cells)  # type: ignore[attr-defined]
        return f"| {' | '.join(texts)} |\n"

    return line(table.columns) + "|---" * table.shape[1] + "|\n" + "".join(map(line, table.itertuples(index=False)))
