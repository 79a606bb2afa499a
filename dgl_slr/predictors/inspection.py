"""What a scorer can tell beyond scores, from the work that it has already done on its graph."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from dgl_slr._errors import InputError
from dgl_slr.predictors.inputs import Data

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor


class Input(NamedTuple):
    """One number that a method has worked out for a pair."""

    name: str
    meaning: str  # A statement with the fields {source} and {target}, which is truer the higher the number is.
    deviations: float  # How far it lies above its mean in training, in standard deviations.


class Inspector(ABC):
    """Looks inside a method's encoded graph. Pairs are node numbers [n, 2], or triples [n, 3] if it reads relations."""

    @abstractmethod
    def embed(self, pairs: np.ndarray) -> np.ndarray:
        """The representation [n, d] of each pair."""

    def embed_roughly(self, links: np.ndarray) -> np.ndarray:
        """Like `embed`, for pairs that are links. It may be less exact, where that makes it quicker."""
        return self.embed(links)

    @abstractmethod
    def removal_effects(self, pair: np.ndarray, removals: Sequence[np.ndarray]) -> np.ndarray:
        """Estimate how much one pair's score drops without each of some arrays of link ids."""

    def inputs(self, pair: np.ndarray) -> list[Input]:
        """The encoding of one pair, if the method has one."""
        return []

    def input_effects(self, pair: np.ndarray, is_reset: np.ndarray) -> np.ndarray:
        """How much one pair's score drops for each row of a mask [n, inputs] of `inputs` that are set to their mean."""
        return np.zeros(len(is_reset))


@dataclass(frozen=True)
class Inspectable:
    """A scoring function together with its inspector. It can stand wherever the function could."""

    score: Callable[[Any], Any]
    inspector: Inspector

    def __call__(self, pairs: Any) -> Any:
        return self.score(pairs)


def inspector_of(model: Predictor, data: Data) -> Inspector | None:
    """The inspector that the kept scorer of `data` carries, if the method gives it one."""
    scorer: Any = model._kept_scorer(data)
    # A scorer that wraps another holds it as `score`.
    while scorer is not None and not isinstance(scorer, Inspectable):
        scorer = getattr(scorer, "score", None)
    return None if scorer is None else scorer.inspector


@torch.no_grad()
def embed(model: Predictor, data: Data, pairs: np.ndarray) -> np.ndarray:
    """The representations [n, d] of pairs [n, 2] or triples [n, 3] of node numbers."""
    inspector = inspector_of(model, data)
    if inspector is None:
        raise InputError(f"embed needs a method that has a representation of pairs, which {model.name} lacks; use slr")
    return inspector.embed(pairs)
