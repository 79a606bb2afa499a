"""Curves of training and of accuracy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.plot.canvas import Picture, literal, panels

Scores = Mapping[str, tuple[np.ndarray, np.ndarray]]  # For each method: those of hidden links, and of non-links.


def training(model: Any) -> Picture:
    """A fitted neural predictor's losses, and its validation AUC if it has one, at each checkpoint."""
    if not hasattr(model, "history"):
        raise InputError(f"this {type(model).__name__} has no training history: it is not fitted, or learns nothing")
    history = model.history.set_index(model.history.columns[0]).dropna(axis=1, how="all")
    groups = [part for kind in ("loss", "auc") if not (part := history.filter(like=kind)).empty]
    figure, axes = panels(len(groups), height=3)
    for panel, part in zip(axes, groups, strict=True):
        panel.plot(part, marker=".", label=part.columns.tolist() if part.shape[1] > 1 else part.columns[0])
        panel.set_xlabel(history.index.name)
        panel.legend(frameon=False)
    return figure


def _lines(curves: Mapping[str, tuple[Any, Any]], diagonal: bool, marker: str = "", **labels: Any) -> Picture:
    figure, (axes,) = panels(1, 4, 3.6)
    if diagonal:
        axes.plot([0, 1], [0, 1], ":", color="gray")
    for index, (name, (x, y)) in enumerate(curves.items()):
        axes.plot(x, y, label=literal(name), marker=marker, linewidth=1.2 if index else 2.2)
    axes.set(ylim=(-0.02, 1.02), **labels)
    axes.legend(frameon=False, fontsize=8)
    return figure


def roc(scores: Scores) -> Picture:
    """ROC curves, from each method's scores of hidden links and of non-links."""
    from sklearn.metrics import roc_curve

    curves = {
        name: roc_curve(np.arange(len(pos) + len(neg)) < len(pos), np.concatenate([pos, neg]))[:2]
        for name, (pos, neg) in scores.items()
    }
    return _lines(curves, True, xlabel="Share of non-links let through", ylabel="Share of hidden links found")


def calibration(probabilities: Scores) -> Picture:
    """Claimed probability against the true share of links, in ten bins, from those of links and of non-links."""
    curves = {}
    for name, (pos, neg) in probabilities.items():
        table = pd.DataFrame({"claimed": np.concatenate([pos, neg]), "true": np.arange(len(pos) + len(neg)) < len(pos)})
        means = table.groupby((10 * table["claimed"]).clip(upper=9).astype(int)).mean()
        curves[name] = means["claimed"], means["true"]
    return _lines(curves, True, "o", xlabel="Claimed probability", ylabel="True share of links")


def precision_at_k(found: Mapping[str, np.ndarray]) -> Picture:
    """The share of hidden links among the top k, from whether each of a method's suggestions is one."""
    ranks = {name: np.arange(1, len(hits) + 1) for name, hits in found.items()}
    curves = {name: (ranks[name], np.cumsum(hits) / ranks[name]) for name, hits in found.items()}
    return _lines(curves, False, xscale="log", xlabel="k, of all non-links", ylabel="Precision at k")
