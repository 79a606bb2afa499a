"""Pictures of the rows that `compare` returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from dgl_slr._errors import InputError
from dgl_slr.plot.canvas import Picture, literal, panels

Style = dict[str, Any]


def time_against_pairs(runs: pd.DataFrame) -> Picture:
    """Cold time for 1 to a million pairs, which shows where one pass pays off. Needs `compare(curve=True)`."""

    def draw(axes: Axes, rows: pd.DataFrame, style: Style) -> None:
        points = [
            (float(count), float(seconds) + before)
            for curve, before in zip(rows["curve"], rows["preprocess_s"], strict=True)
            for count, seconds in (point.split(":") for point in curve.split())
        ]
        line = pd.DataFrame(points).groupby(0)[1].median()
        axes.plot(line, **style)
        last, before = line.index[-1], rows["preprocess_s"].median()
        further = np.geomspace(last, 1e6, 20)
        axes.plot(further, before + (line[last] - before) * further / last, ":", color=style["color"])

    labels = {"xlabel": "Pairs scored (dotted: extrapolated)", "ylabel": "Seconds, with preprocessing", "yscale": "log"}
    return _by_method(runs, "curve", draw, labels)


def time_against_size(runs: pd.DataFrame) -> Picture:
    """Cold time against the number of links. A hollow mark is extrapolated from fewer pairs."""

    def draw(axes: Axes, rows: pd.DataFrame, style: Style) -> None:
        points = rows.groupby("graph")[["links", "cold_s", "timed_pairs", "pairs"]].median().sort_values("links")
        axes.plot(points["links"], points["cold_s"], **style)
        guessed = points[points["timed_pairs"] < points["pairs"]]
        axes.plot(guessed["links"], guessed["cold_s"], linestyle="", markerfacecolor="white", **style)

    labels = {"xlabel": "Links (hollow: extrapolated)", "ylabel": f"Seconds for {runs['pairs'].max():,} pairs, cold"}
    return _by_method(runs, "cold_s", draw, labels | {"yscale": "log"}, together=True)


def accuracy_against_throughput(runs: pd.DataFrame) -> Picture:
    """Mean AUC against warm pairs a second, for each graph. Better is up and to the right."""

    def draw(axes: Axes, rows: pd.DataFrame, style: Style) -> None:
        axes.plot(rows["pairs_per_s"].median(), 100 * rows["auc"].mean(), markersize=8, **style)

    return _by_method(runs, "pairs_per_s", draw, {"xlabel": "Pairs a second, warm", "ylabel": "AUC, %"})


def _by_method(
    runs: pd.DataFrame,
    needed: str,
    draw: Callable[[Axes, pd.DataFrame, Style], None],
    labels: Style,
    together: bool = False,
) -> Picture:
    """A panel for each graph, or one for all, in which a method always has the same colour and mark."""
    styles: dict[str, Style] = {
        name: {"color": f"C{i % 10}", "marker": "osD^v"[(i + i // 10) % 5]}
        for i, name in enumerate(runs["method"].unique())
    }
    runs = runs[runs[needed].notna()]
    if runs.empty:
        raise InputError(
            f"no run has a {needed}; call compare with pairs above 0{' and curve=True' * (needed == 'curve')}"
        )
    groups = {"": runs} if together else dict(iter(runs.groupby("graph", sort=False)))
    figure, axes = panels(len(groups), height=4, margin=2.2)
    for panel, (graph, rows) in zip(axes, groups.items(), strict=True):
        for method, own in rows.groupby("method", sort=False):
            draw(panel, own, styles[method])
        panel.set(title=literal(graph), xscale="log", **labels)
        panel.grid(alpha=0.25)
    shown = runs["method"].unique()
    figure.legend(
        [Line2D([], [], **styles[name]) for name in shown],
        list(map(literal, shown)),
        loc="outside right center",
        frameon=False,
    )
    return figure
