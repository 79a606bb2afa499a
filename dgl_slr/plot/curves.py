"""Curves of training and of accuracy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from dgl_slr._errors import InputError
from dgl_slr.plot.canvas import Picture, literal, panels

# For each method: the values of hidden links, and those of non-links.
Scores = Mapping[str, tuple[np.ndarray, np.ndarray]]

_CALIBRATION_BINS = 10  # As in `calibration_error`.
_RANK_BANDS = (10, 30, 100, 300, 1000, 3000, 10_000)  # The last rank of each.
_Z_OF_95_PERCENT = 1.96


def training(model: Any) -> Picture:
    """Draw a fit's losses, and its validation AUC if it has one, at each checkpoint.

    Parameters
    ----------
    model : Predictor
        A fitted neural predictor, whose `history` is drawn.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for the losses and one for the AUC.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("gae", steps=4).fit(nx.ring_of_cliques(5, 5))
    >>> slr.plot.training(model).axes[0].get_xlabel()
    'step'
    """
    if not hasattr(model, "history") or model.history.empty:
        raise InputError(
            f"this {type(model).__name__} has no training history: it is not fitted, or has learned nothing"
        )
    # The first column counts the steps or the epochs.
    history = model.history.set_index(model.history.columns[0]).dropna(axis=1, how="all")
    tables = [history.filter(like="loss"), history.filter(like="auc")]
    tables = [table for table in tables if not table.empty]

    figure, all_axes = panels(len(tables), height=3)
    for axes, table in zip(all_axes, tables, strict=True):
        for name, values in table.items():
            axes.plot(values, marker=".", label=name)
        axes.set_xlabel(history.index.name)
        axes.legend(frameon=False)
    return figure


def roc(scores: Scores) -> Picture:
    """Draw a ROC curve for each method.

    Parameters
    ----------
    scores : dict
        For each method's name, two arrays: the scores of hidden links, and those of non-links.

    Returns
    -------
    matplotlib.figure.Figure
        The first method has the thickest line.

    Examples
    --------
    >>> roc({"katz": ([0.9, 0.4], [0.5, 0.1])}).savefig("roc.png")
    """
    from sklearn.metrics import roc_curve  # Slow to import.

    curves = {}
    for name, (pos, neg) in scores.items():
        false_positive_rate, true_positive_rate, _ = roc_curve(_is_link(pos, neg), np.concatenate([pos, neg]))
        curves[name] = (false_positive_rate, true_positive_rate)
    return _draw_curves(
        curves, diagonal=True, xlabel="Pairs without a link that are accepted", ylabel="Hidden links that are found"
    )


def calibration(probabilities: Scores) -> Picture:
    """Draw the claimed probability against the true share of links, in ten bins of equal width.

    Parameters
    ----------
    probabilities : dict
        For each method's name, two arrays: the probabilities of hidden links, and those of non-links.

    Returns
    -------
    matplotlib.figure.Figure
        True probabilities lie on the diagonal.

    Examples
    --------
    >>> calibration({"slr": ([0.9, 0.55], [0.5, 0.1])}).savefig("calibration.png")
    """
    curves = {}
    for name, (pos, neg) in probabilities.items():
        pairs = pd.DataFrame({"claimed": np.concatenate([pos, neg]), "is_link": _is_link(pos, neg)})
        bin_of_pair = (_CALIBRATION_BINS * pairs["claimed"]).clip(upper=_CALIBRATION_BINS - 1).astype(int)
        means = pairs.groupby(bin_of_pair).mean()
        curves[name] = (means["claimed"], means["is_link"])
    return _draw_curves(curves, diagonal=True, marker="o", xlabel="Claimed probability", ylabel="True share of links")


def calibration_by_rank(probabilities: np.ndarray, found: np.ndarray) -> Picture:
    """Draw the claimed probability beside the true share of links, for the first 10 suggestions, the next 20, etc.

    In a large graph the top of the list is a few pairs in millions, of which random pairs say nothing.

    Parameters
    ----------
    probabilities : array [n]
        The probability of each suggestion, best first.
    found : array [n] of bool
        Whether each is a hidden link.

    Returns
    -------
    matplotlib.figure.Figure
        Each true share has its 95% Wilson interval.

    Examples
    --------
    >>> figure = calibration_by_rank([0.5] * 12, [True, False] * 6)
    >>> [label.get_text() for label in figure.axes[0].get_xticklabels()]
    ['1 to\\n10', '11 to\\n12']
    """
    ranks = np.arange(1, len(found) + 1)
    rows = pd.DataFrame({"rank": ranks, "claimed": np.asarray(probabilities), "found": np.asarray(found, float)})
    bands = rows.groupby(np.searchsorted(_RANK_BANDS, ranks))
    means = bands.mean()
    lowest, highest = _wilson_interval(means["found"], bands.size())

    figure, (axes,) = panels(1, width=4, height=3.6)
    axes.vlines(means.index, lowest, highest, color="C0")
    axes.plot(means["found"], "o", color="C0", label="Were right")
    axes.plot(means["claimed"], "D", color="C1", fillstyle="none", markersize=8, label="Expected to be right")
    labels = [f"{first:,} to\n{last:,}" for first, last in zip(bands["rank"].min(), bands["rank"].max(), strict=True)]
    axes.set_xticks(means.index, labels)
    axes.set(xlabel="Place in the list of suggestions", ylabel="Share of these suggestions", xmargin=0.1)
    _finish(axes, highest=max(highest.max(), means["claimed"].max()))
    return figure


def _wilson_interval(share: pd.Series, count: pd.Series) -> tuple[pd.Series, pd.Series]:
    spread = _Z_OF_95_PERCENT**2 / count
    middle = (share + spread / 2) / (1 + spread)
    half_width = np.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return middle - half_width, middle + half_width


def precision_at_k(found: Mapping[str, np.ndarray]) -> Picture:
    """Draw the share of hidden links among each method's top k suggestions, for every k.

    Parameters
    ----------
    found : dict
        For each method's name, an array of bool: whether each suggestion, best first, is a hidden link.

    Returns
    -------
    matplotlib.figure.Figure
        k is on a logarithmic axis.

    Examples
    --------
    >>> figure = precision_at_k({"katz": [True, False]})
    >>> figure.axes[0].lines[0].get_ydata().tolist()
    [1.0, 0.5]
    """
    curves = {}
    for name, is_hit in found.items():
        k = np.arange(1, len(is_hit) + 1)
        curves[name] = (k, np.cumsum(is_hit) / k)
    figure = _draw_curves(
        curves, diagonal=False, xscale="log", xlabel="Number of suggestions", ylabel="Share that is right"
    )
    figure.axes[0].xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    figure.axes[0].xaxis.set_minor_formatter("")
    return figure


def _in_percent(share: float, position: float) -> str:
    return f"{100 * share:.4g}%"


def _is_link(pos: np.ndarray, neg: np.ndarray) -> np.ndarray:
    return np.repeat([True, False], [len(pos), len(neg)])


def _draw_curves(
    curves: Mapping[str, tuple[Any, Any]], *, diagonal: bool, marker: str = "", **axes_settings: Any
) -> Picture:
    """One panel with each method's x and y. Every y is a share, and with a `diagonal` so is every x."""
    figure, (axes,) = panels(1, width=4, height=3.6)
    if diagonal:
        axes.plot([0, 1], [0, 1], linestyle=":", color="gray")
        axes.xaxis.set_major_formatter(_in_percent)
    for index, (name, (x, y)) in enumerate(curves.items()):
        linewidth = 2.2 if index == 0 else 1.2
        axes.plot(x, y, label=literal(name), marker=marker, linewidth=linewidth)
    axes.set(**axes_settings)
    _finish(axes, highest=axes.dataLim.ymax)
    return figure


def _finish(axes: Axes, highest: float) -> None:
    """Show y in percent from 0 to `highest`, and put the legend where no line can cross it."""
    top = highest if highest > 0 else 1
    axes.set_ylim(-0.02 * top, 1.04 * top)
    axes.yaxis.set_major_formatter(_in_percent)
    axes.legend(frameon=False, fontsize=8, ncols=2, loc="lower center", bbox_to_anchor=(0.45, 1), columnspacing=1)
