"""What the predictors with a torch module share: seeded weights, features, validation links and saving."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn.utils import clip_grad_norm_

from dgl_slr._errors import counted, notice
from dgl_slr.encodings.features import FeatureMap
from dgl_slr.evaluation.negatives import NonLinks
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.predictors import storage
from dgl_slr.predictors.base import Predictor
from dgl_slr.predictors.inputs import Data

Net = TypeVar("Net", bound=nn.Module)

FUSED = torch.__version__ >= "2.4"  # Older releases fuse an optimiser's step only on a GPU.
_FEW_LINKS = 50  # A smaller graph gets a notice, and keeps all its links for training.
_NUM_CHECKPOINTS = 10
_MAX_GRADIENT_NORM = 1.0
_WARM_UP_SLOPE = 10  # The learning rate nears its peak after a tenth of the steps.
# Choosing a checkpoint takes about 200 validation links, so a small graph gives up a larger share of its links.
_WANTED_VALIDATION_LINKS = 200
_VALIDATION_SHARE_RANGE = (0.05, 0.15)
_TORCH_SEEDS = 2**63  # torch refuses larger seeds, which NumPy takes.


def is_checkpoint(step: int, steps: int) -> bool:
    """Whether to validate after this `step` of `steps`, counted from 0. About ten do, and always the last.

    Examples
    --------
    >>> [step for step in range(25) if is_checkpoint(step, 25)]
    [0, 3, 6, 9, 12, 15, 18, 21, 24]
    """
    interval = math.ceil(steps / _NUM_CHECKPOINTS)
    steps_left = steps - 1 - step
    return steps_left % interval == 0


def update(optimizer: torch.optim.Optimizer, peak_rate: float, done: float) -> None:
    """Take a step with clipped gradients, and clear them.

    Parameters
    ----------
    optimizer : torch.optim.Optimizer
        With one group of parameters.
    peak_rate : float
        The learning rate rises to about this over the first tenth of training, and then falls as a cosine.
    done : float
        The share of training that has passed, from 0 to 1.
    """
    group = optimizer.param_groups[0]
    clip_grad_norm_(group["params"], _MAX_GRADIENT_NORM, foreach=True)
    warm_up = _WARM_UP_SLOPE * done
    decay = (1 + np.cos(np.pi * done)) / 2
    group["lr"] = float(peak_rate * min(warm_up, decay))
    optimizer.step()
    optimizer.zero_grad()


def reserve(num_links: int, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The ids of a random `share` of the links, if the graph can spare any, and the ids of the other links.

    Examples
    --------
    >>> held_out, kept = reserve(100, 0.1, np.random.default_rng(0))
    >>> len(held_out), len(kept)
    (10, 90)
    """
    count = round(share * num_links) if num_links >= _FEW_LINKS else 0
    order = rng.permutation(num_links)
    return order[:count], order[count:]


def with_validation(
    links: Links, val: Holdout | None, most: int, rng: np.random.Generator
) -> tuple[Links, Holdout | None]:
    """Choose the links to train on and the pairs to validate on.

    Parameters
    ----------
    links : Links
        The graph.
    val : Holdout or None
        The user's validation pairs. Without them, some links are set aside. Missing negatives are drawn uniformly.
    most : int
        The most validation links to return, and the most negatives.
    rng : numpy.random.Generator
        Draws the pairs.

    Returns
    -------
    Links
        The links to train on.
    Holdout or None
        The validation pairs, unless the graph is too small to spare any.

    Examples
    --------
    >>> path = Links(101, np.stack([np.arange(100), np.arange(1, 101)], axis=1))
    >>> train, val = with_validation(path, None, 40, np.random.default_rng(0))
    >>> len(train), len(val.pos), len(val.neg)
    (85, 15, 40)
    """
    share = 0 if val else np.clip(_WANTED_VALIDATION_LINKS / len(links), *_VALIDATION_SHARE_RANGE)
    held_out, kept = reserve(len(links), share, rng)
    pos = val.pos if val else links.ends[held_out]
    if not len(pos):
        return links, None
    train = links[np.sort(kept)]
    pos = rng.permutation(pos)
    if val and len(val.neg):
        neg = rng.permutation(val.neg)
    else:
        non_links = NonLinks(train.plus(pos))
        neg = non_links.sample(min(most, non_links.size), rng)
    if not len(neg):
        return train, None
    return train, Holdout(pos[:most], neg[:most])


class NeuralPredictor(Predictor, Generic[Net]):
    """A predictor that learns a torch module.

    A method sets `history_columns` and writes `_new_net`. Its `_fit` calls `_start` first and `_set_history` last.

    Attributes
    ----------
    net : torch.nn.Module
        The trained module, after `fit`.
    history : DataFrame
        After `fit`, a row for each checkpoint of the training. The first column counts the steps.
    """

    uses_features = True
    history_columns: ClassVar[tuple[str, ...]]
    net: Net
    history: pd.DataFrame

    @abstractmethod
    def _new_net(self, num_features: int | None) -> Net:
        """A new module for node features of this width, or for none."""

    def _start(self, data: Data) -> None:
        """Fit the features' scaling and build a new `net`."""
        if len(data.links) < _FEW_LINKS:
            notice(f"The graph has only {counted(len(data.links), 'link')}, which is little to learn from.")
        self._build(None if data.features is None else FeatureMap.fit(data.features))

    def _build(self, feature_map: FeatureMap | None) -> None:
        num_features = None if feature_map is None else feature_map.basis.shape[1]
        with self._seeded():
            net = self._new_net(num_features)
        self.net = net.to(self._torch_device(), torch.float32).eval()
        self._feature_map = feature_map

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """Seed torch's generators, and give the caller's state back afterwards."""
        device = self._torch_device()
        seed = int(self.seed) % _TORCH_SEEDS
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.default_generator.manual_seed(seed)
            if device.type == "cuda":
                with torch.cuda.device(device):
                    torch.cuda.manual_seed(seed)
            yield

    def _put(self, array: np.ndarray | None) -> Any:
        """An array as a tensor on the device of `net`. None stays None."""
        if array is None:
            return None
        return torch.as_tensor(np.ascontiguousarray(array), device=next(self.net.parameters()).device)

    def _features(self, data: Data) -> np.ndarray | None:
        """The features [nodes, d] as `net` reads them, if the model has any."""
        return None if self._feature_map is None else self._feature_map(data.features)

    def _scaled_features(self, data: Data) -> np.ndarray | None:
        return self._features(data)

    def _weights(self) -> storage.Arrays:
        """A copy of the weights of `net`, on the CPU."""
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.net.state_dict().items()}

    def _set_weights(self, weights: storage.Arrays) -> None:
        self.net.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def _set_history(self, rows: Sequence[tuple[float, ...]] | np.ndarray) -> None:
        step_column = self.history_columns[0]
        self.history = pd.DataFrame(rows, columns=self.history_columns).astype({step_column: int})

    def _state(self) -> storage.State:
        state = {"history": self.history.to_numpy(np.float64)} | storage.prefixed("net", self._weights())
        if self._feature_map is not None:
            state |= storage.prefixed("feature_map", self._feature_map._asdict())
        return state

    def _restore(self, state: storage.State) -> None:
        self._restore_without_weights(state)
        self._set_weights(storage.section(state, "net"))

    def _restore_without_weights(self, state: storage.State) -> None:
        feature_map = storage.section(state, "feature_map")
        self._build(FeatureMap(**feature_map) if feature_map else None)
        self._set_history(state["history"])
