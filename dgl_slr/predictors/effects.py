"""Measuring how much a pair's score drops without some links, or without some of its inputs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dgl_slr._progress import progress
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.inspection import Inspector

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

_USUAL_DEVIATIONS = 0.25  # Inputs that lie nearer their mean are called usual.


class LinkEffects:
    """The effects of some removals on the score of one pair [1, 2] or triple [1, 3]. Index it with a removal.

    Parameters
    ----------
    model, data, pair
        What is explained.
    removals : iterable of ndarray
        Each holds the ascending ids of links that are removed together.
    inspector : Inspector or None
        It estimates the effects. Without one, the method runs again on the graph without each removal.
    """

    def __init__(
        self,
        model: Predictor,
        data: Data,
        pair: np.ndarray,
        removals: Iterable[np.ndarray],
        inspector: Inspector | None,
    ) -> None:
        distinct = {tuple(ids.tolist()): ids for ids in removals if len(ids)}
        effects: Iterable[float] = []
        if inspector is None:
            score = float(model._kept_scorer(data)(pair)[0])
            graphs = (data.links.without(ids) for ids in progress(distinct.values(), "Explaining", model.progress))
            effects = [score - float(model._new_scorer(replace(data, links=links))(pair)[0]) for links in graphs]
        elif distinct:
            effects = inspector.removal_effects(pair, list(distinct.values())).tolist()
        self._effects = dict(zip(distinct, effects, strict=True))

    def __getitem__(self, ids: np.ndarray) -> float:
        return self._effects[tuple(ids.tolist())]


def input_tables(
    inspector: Inspector | None, pair: np.ndarray, names: tuple[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`Explanation.inputs` and `Explanation.signals`, for a pair whose ends have these names."""
    inputs = inspector.inputs(pair) if inspector else []
    meanings = np.array([item.meaning.format(source=names[0], target=names[1]) for item in inputs], object)
    deviations = np.array([item.deviations for item in inputs])
    signals = pd.unique(meanings)
    is_in_signal = signals[:, None] == meanings
    levels = [_level(deviations[members].mean()) for members in is_in_signal]

    # First each input is set to its mean alone, and then all that share a meaning together.
    is_reset = np.concatenate([np.eye(len(inputs), dtype=bool), is_in_signal])
    effects = inspector.input_effects(pair, is_reset) if inspector else np.empty(0)
    of_inputs, of_signals = np.split(effects.astype(float), [len(inputs)])
    return (
        _largest_first(input=[item.name for item in inputs], deviations=deviations, effect=of_inputs, meaning=meanings),
        _largest_first(signal=signals, level=levels, effect=of_signals),
    )


def _level(deviations: float) -> str:
    if abs(deviations) < _USUAL_DEVIATIONS:
        return "about as usual"
    return "more than usual" if deviations > 0 else "less than usual"


def _largest_first(**columns: Any) -> pd.DataFrame:
    order = np.argsort(-np.abs(columns["effect"]), kind="stable")
    return pd.DataFrame({name: np.asarray(values)[order] for name, values in columns.items()})
