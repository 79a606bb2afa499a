"""What every link predictor shares: ids, checks, chunking, ranking and saving."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

from dgl_slr._device import choose_device
from dgl_slr._errors import InputError, counted, notice, whole_number
from dgl_slr._files import PathLike
from dgl_slr._kernels import blocks
from dgl_slr._progress import progress
from dgl_slr.encodings.features import feature_matrix, in_column_order
from dgl_slr.encodings.paths import group_pairs, triangle_bound
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.convert import as_network
from dgl_slr.graph.links import Links, first_edges
from dgl_slr.graph.network import Network
from dgl_slr.predictors import storage
from dgl_slr.predictors.ranking import Ranking, Scorer

P = TypeVar("P", bound="Predictor")

_CHUNK_COST = 2**18  # For each thread. A pair costs `_PAIR_COST`, plus one for each common neighbour that it may have.
_PAIR_COST = 32


class NotFittedError(InputError):
    """The predictor was used before `fit`."""


@dataclass
class Data:
    """A graph and its node features, in node numbers: what a method fits on and scores against."""

    links: Links
    features: sp.csr_array | None = None
    fitted_rows: np.ndarray | None = None  # Each node's number in the fitted graph or -1, if the method needs it.

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Data) or self.links.num_nodes != other.links.num_nodes:
            return False
        if self.features is None or other.features is None:
            same_features = self.features is other.features
        else:
            same_features = self.features.shape == other.features.shape and not (self.features != other.features).nnz
        same_nodes = np.array_equal(self.fitted_rows, other.fitted_rows)  # type: ignore[arg-type]
        return same_features and same_nodes and np.array_equal(self.links.ends, other.links.ends)


class Predictor(ABC):
    """A link predictor. Higher scores mean likelier links.

    A method sets `name` and writes `_fit` and `_scorer`. If it learns anything, it also writes `_state` and
    `_restore`. Its constructor takes keyword arguments and stores each under its own name.

    Parameters
    ----------
    seed : int
        The same seed and graph give the same model on one machine's CPU. Global generators are not touched.
    device : str
        "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
    progress : bool
        Show a bar on standard error during long work.
    """

    name: ClassVar[str]
    uses_features: ClassVar[bool] = False

    def __init__(self, *, seed: int = 0, device: str = "auto", progress: bool = True) -> None:
        self.seed, self.device, self.progress = seed, device, progress
        self._fitted: tuple[Network, Data] | None = None
        self._validated_on = np.empty((0, 2), np.int64)
        self._num_nodes = self._num_links = 0  # Of the fitted graph, and known during the fit.
        self._feature_names: list[str] | None = None
        self._scorers: dict[bool, tuple[Data, Scorer]] = {}  # For the fitted graph, and the last other one.

    @abstractmethod
    def _fit(self, data: Data, val: Holdout | None) -> None:
        """Learn from `data`. `val` holds links that are not in it, in node numbers."""

    @abstractmethod
    def _scorer(self, data: Data) -> Scorer:
        """Do all work that depends on the graph alone, and return a function from pairs to scores."""

    def _state(self) -> storage.Arrays:
        """What was learned, for the model file."""
        return {}

    def _restore(self, state: storage.Arrays) -> None:  # noqa: B027 (optional)
        """The inverse of `_state`."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.settings.items())})"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_scorers": {}}

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    @property
    def scores_alone(self) -> bool:
        """Whether a pair's score is independent of the other pairs. It is, unless a method's option says not."""
        return True

    @property
    def learns_nodes(self) -> bool:
        """Whether the fitted model holds a vector for each node. In another graph it then finds nodes by id."""
        return False

    @property
    def network(self) -> Network:
        """The graph that the model was fitted on."""
        return self._require_fitted()[0]

    def fit(self: P, graph: Any, features: Any = None, *, val: Any = None) -> P:
        """Learn from a graph's links, and return the predictor.

        Parameters
        ----------
        graph : Network, DGLGraph, networkx graph, scipy sparse matrix, DataFrame, list of pairs or path
            Taken as undirected and unweighted. It needs two links and a non-link.
        features : array, tensor, sparse matrix or DataFrame, optional
            [nodes, d], with rows in the order of `as_network(graph).labels`. A DataFrame is indexed by id.
        val : Holdout or pairs, optional
            Links that are not in `graph`, to choose the model by, such as `split.val`. By default the method
            sets its own aside.
        """
        whole_number("seed", self.seed, 0)
        self._torch_device()
        network = as_network(graph)
        links = network.links
        if len(links) < 2:
            problem = "has only one link" if len(links) else "is empty"
            raise InputError(f"the graph {problem}; at least two links are needed to learn from")
        if not links.num_non_links:
            raise InputError(f"the graph is complete: all its {links.num_nodes:,} nodes are linked, so none is missing")
        if features is not None and not self.uses_features:
            notice(f"Node features were not used: {self.name} has no use for them.")
        data = Data(links, feature_matrix(features, network) if features is not None and self.uses_features else None)
        # A fit that fails or is interrupted leaves this predictor as it was.
        fresh = type(self)(**self.settings)
        fresh._num_nodes, fresh._num_links = links.num_nodes, len(links)
        if holdout := None if val is None else _validation(network, val):
            fresh._validated_on = holdout.pos
        if isinstance(features, pd.DataFrame):
            fresh._feature_names = [str(name) for name in features.columns]
        with torch.inference_mode(False), torch.enable_grad():
            fresh._fit(data, holdout)
        self.__dict__.update(fresh.__dict__, _fitted=(network, data))
        return self

    def has_seen(self, pairs: Any) -> np.ndarray:
        """Which pairs were links of the fitted graph or validation links."""
        network = self.network
        numbers, validated = network.pair_numbers(pairs), Links(network.num_nodes, self._validated_on)
        return (network.links.find(numbers) >= 0) | (validated.find(numbers) >= 0)

    def predict(self, pairs: Any, *, graph: Any = None, features: Any = None) -> np.ndarray:
        """One score for each pair, in order. A score is symmetric and does not depend on the other pairs.

        Parameters
        ----------
        pairs : list, array, tensor or DataFrame [n, 2]
            Node ids. Known links are scored too.
        graph : optional
            Score against this graph instead, with the same weights. Its nodes may be new.
        features : optional
            The features of `graph`. By default each node keeps those that it was fitted with.
        """
        network, data = self._choose(graph, features)
        return self._score(data, network.pair_numbers(pairs), self.progress)

    def prepare(self: P, graph: Any = None, features: Any = None) -> P:
        """Do now all the work on the graph that the first `predict` would do, and return the predictor."""
        self._kept_scorer(self._choose(graph, features)[1])
        return self

    def recommend(
        self,
        nodes: Any = None,
        k: int = 10,
        *,
        among: Any = None,
        graph: Any = None,
        features: Any = None,
        exhaustive: bool | None = None,
    ) -> pd.DataFrame:
        """The likeliest new links: a DataFrame of source, target and score, best first.

        Parameters
        ----------
        nodes : id or list of ids, optional
            Give k partners for each of these. By default, give the k best links of the whole graph.
        k : int
            Fewer rows come back only if there are no more non-links.
        among : list of ids, optional
            Propose only these as partners. Without `nodes`, both ends come from them.
        graph, features : optional
            As in `predict`.
        exhaustive : bool, optional
            Whether to score every candidate or only each node's shortlist. By default every candidate is
            scored if there are at most five million.
        """
        k = whole_number("k", k)
        if not self.scores_alone:
            raise InputError('recommend needs scores that do not depend on the other pairs; use scoring="exact"')
        network, data = self._choose(graph, features)
        pool = np.arange(network.num_nodes) if among is None else np.sort(_distinct_nodes(network, among))
        ranking = Ranking(data.links, lambda pairs: self._score(data, pairs, False), pool, exhaustive, self.progress)
        k = min(k, max(data.links.num_non_links, 1))
        pairs, scores = ranking.overall(k) if nodes is None else ranking.for_nodes(_distinct_nodes(network, nodes), k)
        source, target = network.pair_labels(pairs).T
        return pd.DataFrame({"source": source, "target": target, "score": scores})

    def save(self, path: PathLike) -> None:
        """Write the model with its graph, ids and features to one file, whole or not at all. See `load`."""
        network, data = self._require_fitted()
        arrays = {"links": data.links.ends, "val": self._validated_on} | storage.prefixed("state", self._state())
        if (matrix := data.features) is not None:
            parts = {name: np.asarray(getattr(matrix, name)) for name in ("data", "indices", "indptr", "shape")}
            arrays |= storage.prefixed("features", parts)
        settings = {name: np.asarray(value).tolist() for name, value in self.settings.items()}
        del settings["device"], settings["progress"]
        description = {"method": self.name, "settings": settings, "labels": storage.labels_to_json(network.labels)}
        storage.write_model(path, description | {"feature_names": self._feature_names}, arrays)

    def _open(self: P, description: dict[str, Any], arrays: storage.Arrays) -> P:
        """Take over what `save` wrote."""
        labels = storage.labels_from_json(description["labels"])
        self._validated_on, self._feature_names = arrays["val"], description["feature_names"]
        links, parts = Links(len(labels), arrays["links"]), storage.section(arrays, "features")
        features = None
        if parts:
            features = sp.csr_array((parts["data"], parts["indices"], parts["indptr"]), tuple(parts["shape"]))
            features.check_format()
        # The kernels do not check bounds.
        if not 0 <= links.ends.min() <= links.ends.max() < len(labels):
            raise ValueError("a link leads to a node that does not exist")
        self._num_nodes, self._num_links = len(labels), len(links)
        self._restore(storage.section(arrays, "state"))
        self._fitted = Network(links, labels), Data(links, features)
        return self

    def _torch_device(self) -> torch.device:
        return choose_device(self.device)

    def _require_fitted(self) -> tuple[Network, Data]:
        if self._fitted is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit(graph) first")
        return self._fitted

    def _choose(self, graph: Any, features: Any) -> tuple[Network, Data]:
        """The graph and features to score against."""
        own_network, own = self._require_fitted()
        if graph is None and features is None:
            return own_network, own
        network = own_network if graph is None else as_network(graph)
        fitted_rows = own_network.find_nodes(network.labels) if self.learns_nodes else None
        if own.features is None:
            if features is not None:
                raise InputError("features were given, but the model was fitted without any")
            return network, Data(network.links, None, fitted_rows)
        if features is None:
            rows = own_network.find_nodes(network.labels)
            if (rows < 0).any():
                new = network.labels[rows < 0].tolist()[0]
                raise InputError(f"node {new!r} is new and the model uses features; pass features= for the graph")
            return network, Data(network.links, own.features[rows], fitted_rows)
        matrix = feature_matrix(in_column_order(features, self._feature_names), network)
        if matrix.shape[1] != own.features.shape[1]:
            raise InputError(
                f"features have {counted(matrix.shape[1], 'column')}, but had {own.features.shape[1]} in fit"
            )
        return network, Data(network.links, matrix, fitted_rows)

    @torch.no_grad()
    def _kept_scorer(self, data: Data) -> Scorer:
        is_own = data is self._require_fitted()[1]
        kept = self._scorers.get(is_own)
        scorer = self._scorer(data) if kept is None or (kept[0] is not data and kept[0] != data) else kept[1]
        self._scorers[is_own] = data, scorer
        return scorer

    def _score(self, data: Data, pairs: np.ndarray, show: bool) -> np.ndarray:
        scores = np.empty(len(pairs), np.float32)
        if not len(pairs):
            return scores
        scorer = self._kept_scorer(data)
        with torch.no_grad():
            pairs, order = group_pairs(pairs)
            chunks = blocks(triangle_bound(data.links, pairs) + _PAIR_COST, _CHUNK_COST * torch.get_num_threads())
            chunks = chunks if self.scores_alone else [slice(None)]
            for rows in progress(chunks, "Scoring", show and len(chunks) > 32):
                scores[order[rows]] = scorer(pairs[rows])
        return scores


def _distinct_nodes(network: Network, ids: Any) -> np.ndarray:
    single = isinstance(ids, (str, bytes)) or not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) == 0
    single = single or (isinstance(ids, tuple) and network.find_nodes([ids])[0] >= 0)
    return pd.unique(network.node_numbers([ids] if single else ids))


def _validation(network: Network, val: Any) -> Holdout | None:
    pos, neg = map(network.pair_numbers, (val.pos, val.neg) if isinstance(val, Holdout) else (val, []))
    inside = network.links.find(pos) >= 0
    if inside.any():
        pair = tuple(network.pair_labels(pos[inside])[0].tolist())
        raise InputError(f"the validation link {pair} is also in the graph; validation links must be held out")
    return Holdout(pos[first_edges(pos, network.num_nodes)], neg) if len(pos) else None
