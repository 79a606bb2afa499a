"""The interface of every link predictor: what a user calls, and what a method writes.

Each public method turns the user's ids into node numbers and hands the work to another file of this folder.
"""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
import torch

from dgl_slr._device import choose_device
from dgl_slr._errors import InputError, one_of, whole_number
from dgl_slr._files import PathLike
from dgl_slr.encodings.features import FeatureMap
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph import triple_ids
from dgl_slr.graph.kind import GraphKind
from dgl_slr.graph.network import Network
from dgl_slr.predictors import (
    calibration,
    doubt,
    explaining,
    fitting,
    inspection,
    ranking,
    relations,
    saving,
    scoring,
    sharing,
    storage,
    triple_ranking,
    unlinked,
    updating,
)
from dgl_slr.predictors.checkpoint import Checkpoint
from dgl_slr.predictors.explanation import Explanation
from dgl_slr.predictors.fitted import Fitted
from dgl_slr.predictors.graph_choice import choose_graph
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.migrations import SavedMethod
from dgl_slr.predictors.scoring import Scorer

P = TypeVar("P", bound="Predictor")


class NotFittedError(InputError):
    """The predictor was used before `fit`.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> try:
    ...     slr.make_predictor("resource-allocation").predict([(0, 1)])
    ... except slr.NotFittedError as error:
    ...     print(error)
    this ResourceAllocation is not fitted; call fit(graph) first
    """


class Predictor(ABC):
    """A link predictor. Higher scores mean likelier links.

    A method sets `name` and writes `_fit` and `_scorer`. If it learns anything, it also writes `_state` and
    `_restore`. Its constructor takes keyword arguments and stores each under its own name.

    Parameters
    ----------
    seed : int, default 0
        The same seed and graph give the same model on one machine's CPU. Global generators are not touched.
    device : str, default "auto"
        "auto" (a GPU if there is one), "cpu", "cuda" or "cuda:N".
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    name : str
        What `make_predictor`, the command and the model file call the method.
    uses_features : bool
        Whether the method reads node features.
    uses_kind : bool
        Whether it reads directions, weights and times. Every method keeps to the sides of a bipartite graph.
    ignores : tuple of str
        What a method with `uses_kind` still does not read, such as ("weights",). `fit` gives a notice of those.
    uses_relations : bool
        Whether it reads relations and their directions. On a graph that has them, it then learns and scores triples
        [n, 3] in place of pairs. Any other method gets the graph with each pair's relations merged.
    reads_graph : bool
        Whether scores follow the graph that they are asked on. If they come from learned vectors alone, `update`
        is refused.
    resumes : bool
        Whether `_fit` keeps its progress in `_checkpoint`, and shares its work among the ranks.
    learns_links : bool
        Whether a fit may remember single links, so that hiding one afterwards is no fair test. `calibrate` then
        fits a copy. A method that learns nothing, or only what holds for all links, sets it to False.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> class DegreeProduct(slr.Predictor):
    ...     name = "degree-product"
    ...
    ...     def _fit(self, data, val):
    ...         pass
    ...
    ...     def _scorer(self, data):
    ...         return lambda pairs: data.links.degree[pairs].prod(axis=1)
    >>> DegreeProduct().fit([("a", "b"), ("b", "c"), ("c", "d")]).predict([("a", "c"), ("a", "d")])
    array([2., 1.], dtype=float32)
    """

    name: ClassVar[str]
    uses_features: ClassVar[bool] = False
    uses_kind: ClassVar[bool] = False
    ignores: ClassVar[tuple[str, ...]] = ()
    uses_relations: ClassVar[bool] = False
    reads_graph: ClassVar[bool] = True
    resumes: ClassVar[bool] = False
    learns_links: bool = True
    # Without `learns_links`, the ids of any links that the fit did learn from. Calibration then hides only others.
    _learned_links: np.ndarray = np.empty(0, np.int64)

    def __init__(self, *, seed: int = 0, device: str = "auto", progress: bool = True) -> None:
        self.seed = seed
        self.device = device
        self.progress = progress
        self._fitted: Fitted | None = None

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({arguments})"

    # What a method writes.

    @abstractmethod
    def _fit(self, data: Data, val: Holdout | None) -> None:
        """Learn from `data`. `val` holds links that are not in it, in node numbers."""

    @abstractmethod
    def _scorer(self, data: Data) -> Scorer:
        """Do all work that depends on the graph alone, and return a function from pairs [n, 2] to scores [n]."""

    def _state(self) -> storage.State:
        """All that `_fit` learned, by name. A value is an array, or plain JSON such as a list of names."""
        return {}

    def _restore(self, state: storage.State) -> None:  # noqa: B027 (optional)
        """The inverse of `_state`. Both `fit` and `load` end with it."""

    @classmethod  # noqa: B027 (optional)
    def _migrate(cls, saved: SavedMethod) -> None:
        """Convert `saved.settings` and `saved.state` in place, from the format `saved.version` to the next."""

    def _relation_scores(self, data: Data, pairs: np.ndarray) -> np.ndarray:
        """The logits [n, relations] of each pair's relation, for `classify`. By default they are the scores."""
        return relations.score_every_relation(self, data, pairs)

    def _scaled_features(self, data: Data) -> np.ndarray | None:
        """The features [nodes, d] by whose cosines shortlists find similar nodes, if there are any."""
        return None if data.features is None else FeatureMap.fit(data.features)(data.features)

    def _require_scores_alone(self, purpose: str) -> None:
        """Refuse what makes no sense unless `scores_alone`. A method can add how to get such scores."""
        if not self.scores_alone:
            raise InputError(f"{purpose} needs scores that do not depend on the other pairs")

    @property
    def scores_alone(self) -> bool:
        """Whether a pair's score is independent of the other pairs. It is, unless a method's option says not."""
        return True

    @property
    def learns_nodes(self) -> bool:
        """Whether the fitted model holds a vector for each node. In another graph it then finds nodes by id."""
        return False

    # What a user calls.

    @classmethod
    def setting_names(cls) -> list[str]:
        """The names of the constructor's arguments.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.predictors.METHODS["katz"].setting_names()
        ['decay', 'seed', 'device', 'progress']
        """
        return list(inspect.signature(cls).parameters)

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in self.setting_names()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The same as `settings`, under the name by which scikit-learn's `clone` asks for them.

        Parameters
        ----------
        deep : bool, default True
            It has no effect, since no setting is an estimator.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> from sklearn.base import clone
        >>> clone(slr.SLR(steps=0)).get_params()["steps"]
        0
        """
        return self.settings

    def set_params(self: P, **settings: Any) -> P:
        """Change some settings, as in scikit-learn. The predictor must then be fitted again.

        Parameters
        ----------
        **settings
            Any of the constructor's arguments.

        Returns
        -------
        Predictor
            This predictor, not fitted.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.SLR().set_params(steps=0).steps
        0
        """
        for name in settings:
            one_of("a setting's name", name, self.setting_names())
        self.__dict__ = vars(type(self)(**self.settings | settings))
        return self

    @property
    def network(self) -> Network:
        """The graph that the model was fitted on."""
        return self._require_fitted().network

    @property
    def base_rate(self) -> float:
        """The default share of non-links that are missing links: as if the graph lacked a tenth of its links.

        In a timed graph those are its next links, as far as they join nodes that it has already.
        """
        return calibration.default_base_rate(self.network.links)

    def fit(
        self: P,
        graph: Any,
        features: Any = None,
        *,
        names: Any = None,
        val: Any = None,
        checkpoint: PathLike | None = None,
    ) -> P:
        """Learn from a graph's links. A fit that fails or is interrupted leaves the predictor as it was.

        Parameters
        ----------
        graph : Network, DGLGraph, networkx graph, scipy sparse matrix, DataFrame, list of pairs or path
            It needs two links and a non-link. For directions, weights, times or relations, pass a `Network` that has
            them. A heterograph brings its own relations.
        features : array, tensor, sparse matrix, DataFrame or path, optional
            [nodes, d], with rows in the order of `as_network(graph).labels`. A DataFrame is indexed by id, and a
            file is read by `read_features`; both may hold categories, lists, text and missing values. Such a table may
            cover one side only, and a row whose id has no link becomes a node that can be scored and recommended.
        names : str or Series, optional
            Display names for tables, explanations and pictures: a column of `features`, or a Series indexed by id.
        val : Holdout or pairs [n, 2], optional
            Links that are not in `graph`, to choose the model by, such as `split.val`. By default the method
            sets its own aside. In a graph with relations they are rows (source, target, relation).
        checkpoint : path, optional
            A folder in which a method that `resumes` keeps its progress. After an interruption the same call goes
            on from there, and gives the same model. The files stay until `save` has written the model.

        Returns
        -------
        Predictor
            This predictor, fitted.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model.network
        Network(4 nodes and 3 undirected links)
        """
        fitting.fit(self, graph, features, val, checkpoint, names)
        return self

    def update(self: P, new_links: Any = None, features: Any = None, *, names: Any = None) -> P:
        """Add links and nodes to the model's graph, without training. An update that fails changes nothing.

        Parameters
        ----------
        new_links : Network, DataFrame, list of pairs, path or any other graph, optional
            Only the links to add. They are read as those of the fit were, from the same columns. Rows
            (source, target, relation) and the tables of `recommend` work too.
        features : optional
            A table with the rows that are new or have changed, or else a matrix [nodes, d] for the old nodes and then
            the new ones.
        names : str or Series, optional
            As in `fit`. By default they are in the same column of `features` as they were there.

        Returns
        -------
        Predictor
            This predictor. It learns its probabilities anew when they are next asked for.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model.update([("d", "e")]).predict([("c", "e")])
        array([0.5], dtype=float32)
        """
        updating.update(self, new_links, features, names)
        return self

    def has_seen(self, pairs: Any, *, relation: Any = None) -> np.ndarray:
        """Tell which pairs were links of the fitted graph or validation links.

        Parameters
        ----------
        pairs : list, array, tensor or DataFrame [n, 2]
            Node ids.
        relation : name or list of names [n], optional
            As in `predict`. By default a link of any relation counts.

        Returns
        -------
        ndarray [n] of bool

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model.has_seen([("b", "a"), ("a", "c")])
        array([ True, False])
        """
        fitted = self._require_fitted()
        network, _ = fitted.whole
        seen = network.links.plus(fitted.validation_links)
        asked = triple_ids.link_numbers(network, pairs, relation, optional=True)
        if asked.shape[1] == 2:
            seen = seen.without_relations
        return seen.find(asked) >= 0

    def predict(self, pairs: Any, *, relation: Any = None, graph: Any = None, features: Any = None) -> np.ndarray:
        """Score some pairs.

        A score does not depend on the other pairs, nor on which end comes first unless the graph is directed.

        Parameters
        ----------
        pairs : list, array, tensor or DataFrame [n, 2]
            Node ids. Known links are scored too.
        relation : name or list of names [n], optional
            In a graph with relations, that of all pairs or of each. The pairs can also bring their own: as rows
            (source, target, relation), or in a DataFrame as the column "relation".
        graph : optional
            Score against this graph instead of the fitted one, with the same weights. It takes the same forms as in
            `fit`, and its nodes may be new.
        features : optional
            The features [nodes, d] of `graph`. A node without a row keeps those that it was fitted with, and a row of
            a table whose id has no link can be scored too.

        Returns
        -------
        ndarray [n] of float32
            One score for each pair, in order.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model.predict([("a", "c"), ("a", "d")])
        array([0.5, 0. ], dtype=float32)
        """
        network, data = self._choose(graph, features)
        numbers = triple_ids.link_numbers(network, pairs, relation, optional=not self.uses_relations)
        return self._score_together(data, numbers)

    def embed(self, pairs: Any, *, relation: Any = None, graph: Any = None, features: Any = None) -> np.ndarray:
        """Give each pair its structural representation: the network's last hidden layer before the score.

        Pairs that a symmetry of the graph maps onto each other get the same row. Only `slr` has representations.

        Parameters
        ----------
        pairs, relation, graph, features
            As in `predict`.

        Returns
        -------
        ndarray [n, d] of float32
            One row for each pair, in order.

        Examples
        --------
        >>> import networkx as nx
        >>> import dgl_slr as slr
        >>> slr.SLR(steps=0).fit(nx.cycle_graph(12)).embed([(0, 2), (0, 5)]).shape
        (2, 32)
        """
        network, data = self._choose(graph, features)
        numbers = triple_ids.link_numbers(network, pairs, relation, optional=not self.uses_relations)
        return unlinked.apart(partial(inspection.embed, self), data, numbers)

    def classify(self, pairs: Any, *, graph: Any = None, features: Any = None) -> pd.DataFrame:
        """Give the probability of each relation, for pairs that are taken to be linked.

        This answers "trust or distrust?" and "binds or not?". Whether a pair is linked at all is for `predict_proba`.

        Parameters
        ----------
        pairs, graph, features
            As in `predict`. The graph must have relations.

        Returns
        -------
        DataFrame [n, relations]
            A column for each relation, and a row for each pair, with the index of `pairs` if that is a DataFrame. A row
            adds up to 1 over the relations that its nodes' types allow. If they allow none, it is all 0.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> votes = [(voter, "trusts", "ann") for voter in range(9)]
        >>> votes += [(voter, "distrusts", "bob") for voter in range(8)]
        >>> model = slr.make_predictor("typed-paths").fit(slr.as_network(votes, relation=1, directed=True))
        >>> model.classify([(8, "bob")]).idxmax(axis=1).tolist()
        ['distrusts']
        """
        network, data = self._choose(graph, features)
        triple_ids.require_relations(network, "classify")
        index = pairs.index if isinstance(pairs, pd.DataFrame) else None
        numbers = triple_ids.pair_numbers(network, pairs)
        probabilities = unlinked.apart(partial(relations.classify, self), data, numbers)
        return pd.DataFrame(probabilities, index=index, columns=network.relations)

    def predict_proba(
        self,
        pairs: Any,
        *,
        relation: Any = None,
        base_rate: float | None = None,
        graph: Any = None,
        features: Any = None,
    ) -> np.ndarray:
        """Give the probability that each pair is a missing link. The first call runs `calibrate`.

        Parameters
        ----------
        pairs, relation, graph, features
            As in `predict`.
        base_rate : float, optional
            The share of missing links among pairs drawn at random. The default, `model.base_rate`, suits the
            rows of `recommend`. For a test set of as many links as non-links, pass 0.5.

        Returns
        -------
        ndarray [n]
            From 0 to 1. A pair that cannot be a link, such as a node with itself, gets 0.

        Examples
        --------
        >>> import networkx as nx
        >>> import dgl_slr as slr
        >>> cliques = nx.caveman_graph(10, 6)
        >>> cliques.remove_edge(1, 2)
        >>> model = slr.make_predictor("resource-allocation").fit(cliques)
        >>> near, far = model.predict_proba([(1, 2), (1, 50)])
        >>> bool(near > 0.5 > far)
        True
        """
        network, data = self._choose(graph, features)
        numbers = triple_ids.link_numbers(network, pairs, relation)
        return self._probabilities_of(data, numbers, self._score_together(data, numbers), base_rate)

    def probabilities(self, scores: Any, base_rate: float | None = None, *, relation: Any = None) -> np.ndarray:
        """Turn scores that are at hand, such as a column of `recommend`, into probabilities.

        Parameters
        ----------
        scores : array [n]
            Scores of this model.
        base_rate : float, optional
            As in `predict_proba`.
        relation : name or list of names [n], optional
            In a graph with several relations, that of all scores or of each.

        Returns
        -------
        ndarray [n]
            From 0 to 1.

        Examples
        --------
        >>> import networkx as nx
        >>> import dgl_slr as slr
        >>> cliques = nx.caveman_graph(10, 6)
        >>> cliques.remove_edge(1, 2)
        >>> model = slr.make_predictor("resource-allocation").fit(cliques)
        >>> model.probabilities(model.recommend(k=2)["score"]) > 0.5
        array([ True, False])
        """
        numbers = relations.of_scores(self.network, relation, np.size(scores))
        return calibration.probabilities(self, scores, base_rate, numbers)

    def calibrate(self: P) -> P:
        """Learn the map from scores to probabilities now. `save` then keeps it.

        It hides a tenth of the links (the latest, if they have times) and looks for them with the same weights. A
        method that `learns_links` fits a copy without them, unless it was given a thousand validation links.

        Returns
        -------
        Predictor
            This predictor.

        Examples
        --------
        >>> import networkx as nx
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit(nx.caveman_graph(10, 6))
        >>> model.calibrate().save("model.slr")
        """
        self._require_fitted().calibration = calibration.calibrate(self)
        return self

    def recommend(
        self,
        nodes: Any = None,
        k: int = 10,
        *,
        relation: Any = None,
        direction: str = "out",
        among: Any = None,
        graph: Any = None,
        features: Any = None,
        exhaustive: bool | None = None,
    ) -> pd.DataFrame:
        """List the likeliest new links.

        Parameters
        ----------
        nodes : id or list of ids, optional
            Give k partners for each of these. By default, give the k best links of the whole graph.
        k : int, default 10
            How many rows to give, overall or for each node. Fewer come back only if there are no more non-links.
        relation : name or list of names, optional
            In a graph with relations, propose only these. By default all of them compete.
        direction : {"out", "in"}, default "out"
            Whether `nodes` are the sources of the new links or their targets. With "out", a node whose type or side
            can only be a target gets the links to it.
        among : list of ids, optional
            Propose only these as partners. Without `nodes`, both ends come from them.
        graph, features : optional
            As in `predict`.
        exhaustive : bool, optional
            Whether to score every candidate or only each node's shortlist. By default every candidate is
            scored in a graph of up to about 3,100 nodes. A node's rows never depend on the other `nodes`.
            With relations, `nodes` get every candidate, and the whole graph does up to 20 million triples.

        Returns
        -------
        DataFrame
            The columns source, target, any relation, and score, best first. With `nodes`, each node's rows stand
            together.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model.recommend("a", k=2)
          source target  score
        0      a      c    0.5
        1      a      d    0.0
        """
        k = whole_number("k", k)
        one_of("direction", direction, ("out", "in"))
        self._require_scores_alone("recommend")
        network, data = self._choose(graph, features)
        sharing.require_same_model(self, data)
        request = {"nodes": nodes, "k": k, "incoming": direction == "in", "among": among, "exhaustive": exhaustive}
        if relation is None and not data.links.kind.relational:
            return ranking.recommend(self, network, data, **request)
        return triple_ranking.recommend(self, network, data, relation=relation, **request)

    def explain(
        self,
        source: Any,
        target: Any,
        k: int = 5,
        *,
        relation: Any = None,
        graph: Any = None,
        features: Any = None,
        exact: bool | None = None,
    ) -> Explanation:
        """Give the reasons behind a pair's score, and how much the score drops without the links of each.

        Parameters
        ----------
        source, target : id
            The two ends of the pair.
        k : int, default 5
            How many examples to show for each reason.
        relation : name, optional
            In a graph with relations, that of the link to explain. The paths then show their relations and directions.
        graph, features : optional
            As in `predict`.
        exact : bool, optional
            Whether the method runs again on the graph without the links of each effect. Otherwise `slr` estimates the
            effects from the pair's surroundings, which is far quicker. By default it does so past 1,000 links. The
            other methods are always exact.

        Returns
        -------
        Explanation
            It prints as sentences, and `draw` makes a picture of it.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model.explain("a", "c").neighbors
          node  degree  effect
        0    b       2     0.5
        """
        k = whole_number("k", k)
        network, data = self._choose(graph, features)
        pair = triple_ids.link_numbers(network, [(source, target)], relation)
        if pair[0, 0] == pair[0, 1]:
            raise InputError(f"explain needs two different nodes, got {source!r} twice")
        return explaining.explain(self, network, unlinked.graph_for(data, pair), pair, k, exact)

    def doubtful(self, k: int = 10, *, graph: Any = None, features: Any = None) -> pd.DataFrame:
        """List the known links that the rest of the graph supports least.

        A link is scored on the graph without a twentieth of the links, itself among them. In a large graph, `slr` does
        that only for the links that it expects to score lowest.

        Parameters
        ----------
        k : int, default 10
            How many links to list.
        graph, features : optional
            As in `predict`.

        Returns
        -------
        DataFrame
            The columns source, target, any relation, and score, lowest first.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")])
        >>> model.doubtful(k=1)
          source target  score
        0      c      d    0.0
        """
        k = whole_number("k", k)
        network, data = self._choose(graph, features)
        lowest, scores = doubt.least_supported(self, data.linked, k)
        return network.link_table(data.links.tuples[lowest], score=scores)

    def prepare(self: P, graph: Any = None, features: Any = None) -> P:
        """Do now all the work on the graph that the first `predict` would do.

        Parameters
        ----------
        graph, features : optional
            As in `predict`.

        Returns
        -------
        Predictor
            This predictor.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> model = slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c"), ("c", "d")])
        >>> model.prepare().predict([("a", "c")])
        array([0.5], dtype=float32)
        """
        _, data = self._choose(graph, features)
        self._kept_scorer(data.linked)
        return self

    def save(self, path: PathLike) -> None:
        """Write the model with its graph, ids and features to one file, whole or not at all.

        Once the file is written, the fit's checkpoint is removed, if it had one.

        Parameters
        ----------
        path : str or path
            The file to write, such as "model.slr". `load` opens it.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.make_predictor("resource-allocation").fit([("a", "b"), ("b", "c")]).save("model.slr")
        >>> slr.load("model.slr").predict([("a", "c")])
        array([0.5], dtype=float32)
        """
        saving.save_model(self, path)

    # What a method can read of the fit, from the start of `_fit` or `_restore` on.

    @property
    def _num_nodes(self) -> int:
        return self._fitted.trained_size[0] if self._fitted else 0

    @property
    def _num_links(self) -> int:
        return self._fitted.trained_size[1] if self._fitted else 0

    @property
    def _kind(self) -> GraphKind:
        return self._fitted.network.links.kind if self._fitted else GraphKind()

    @property
    def _checkpoint(self) -> Checkpoint:
        return self._require_fitted().checkpoint

    def _torch_device(self) -> torch.device:
        return choose_device(self.device)

    # What the other files of this folder call.

    def _require_fitted(self) -> Fitted:
        if self._fitted is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit(graph) first")
        return self._fitted

    @contextmanager
    def _switching_to(self, fitted: Fitted) -> Iterator[None]:
        """Take a new record, and go back to the old one if the block fails."""
        previous = self._fitted
        self._fitted = fitted
        try:
            yield
        except BaseException:
            self._fitted = previous
            raise

    @classmethod
    def _has_state(cls) -> bool:
        return cls._state is not Predictor._state

    def _choose(self, graph: Any, features: Any) -> tuple[Network, Data]:
        return choose_graph(self._require_fitted(), graph, features, learns_nodes=self.learns_nodes)

    def _usable(self, data: Data) -> Data:
        """The data without the relations and directions that the method cannot read."""
        if self.uses_relations and data.links.relation is not None:
            return data
        links = data.links.without_relations if self.uses_kind else data.links.undirected
        return data if links is data.links else replace(data, links=links)

    @torch.no_grad()
    def _new_scorer(self, data: Data) -> Scorer:
        usable = self._usable(data)
        scorer = self._scorer(usable)
        if data.links.relation is None or self.uses_relations:
            return scorer
        return relations.IgnoringRelations(scorer, usable.links, self.scores_alone)

    def _kept_scorer(self, data: Data) -> Scorer:
        """The scorer of `data`. That of the fitted graph is kept, and that of the last other graph."""
        fitted = self._require_fitted()
        slot = fitted.scorer_slot(data)
        kept_data, scorer = fitted.scorers.get(slot, (None, None))
        if scorer is None or (kept_data is not data and kept_data != data):
            scorer = self._new_scorer(data)
        fitted.scorers[slot] = (data, scorer)
        return scorer

    def _score(self, data: Data, pairs: np.ndarray, *, show: bool = False, shared: bool = False) -> np.ndarray:
        """The scores [n] of pairs [n, 2] of node numbers. `show` and `shared` are as in `score_in_chunks`."""
        if not len(pairs):
            return np.empty(0, np.float32)
        if unlinked.needs_apart(data, pairs):
            return unlinked.apart(partial(self._score, show=show, shared=shared), data, pairs)
        scorer = self._kept_scorer(data)
        if not self.scores_alone:
            return scoring.score_at_once(scorer, data.links, pairs)
        return scoring.score_in_chunks(scorer, data.links, pairs, show=show, shared=shared)

    def _probabilities_of(
        self, data: Data, pairs: np.ndarray, scores: np.ndarray, base_rate: float | None
    ) -> np.ndarray:
        """The probabilities [n] of scored pairs or triples of node numbers. One that cannot be a link gets 0."""
        numbers = pairs[:, 2] if data.links.kind.relational else None
        return np.where(data.links.could_link(pairs), calibration.probabilities(self, scores, base_rate, numbers), 0.0)

    def _score_together(self, data: Data, pairs: np.ndarray) -> np.ndarray:
        """Like `_score`, for a call that every rank makes. They share the work."""
        sharing.require_same_model(self, data)
        sharing.require_same_pairs(pairs)
        return self._score(data, pairs, show=self.progress, shared=True)
