"""Several methods fitted on one split, which is what `dgl-slr evaluate` and a report both start from."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd

from dgl_slr._errors import Notice
from dgl_slr.comparison.features import training_features
from dgl_slr.evaluation import Split, split_links
from dgl_slr.evaluation.evaluate import Results, evaluate_in_full
from dgl_slr.graph.network import Network
from dgl_slr.methods.baselines.diffusion import MAX_NODES
from dgl_slr.methods.registry import parse_method

# Katz takes time and memory for all pairs. Where cheaper heuristics work, it joins them only up to here.
_MAX_NODES_FOR_EXTRA_KATZ = MAX_NODES // 4
# An epoch of ComplEx scores every node for every triple. It joins the default methods up to this product.
_MAX_NODES_TIMES_TRIPLES_FOR_COMPLEX = 10**7


class Holdout:
    """Hides some links of a graph, and fits each method on the rest. Call `hide` and then `fit`.

    Parameters
    ----------
    methods : list of str, optional
        Names of methods, each with any settings after colons. A bad one is refused at once. By default they are
        "slr" and the heuristics that suit the graph.
    seed : int, default 0
        Seeds the split and the methods.
    device : str, default "auto"
        Where the methods run.

    Attributes
    ----------
    models : dict
        The predictors by label.
    network : Network
        The whole graph.
    split : Split
        Its training graph and its hidden links.
    features : array [nodes, d], DataFrame, path or None
        The node features of the whole graph.
    results : dict
        By label, what `evaluate_in_full` gives for each fitted model.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> holdout = Holdout(["adamic-adar"])
    >>> len(holdout.hide(slr.as_network(nx.ring_of_cliques(5, 5)), test=0.2).test.pos)
    11
    >>> holdout.fit()
    >>> holdout.figures()["method"].tolist()
    ['adamic-adar']
    """

    network: Network
    split: Split
    features: Any
    results: dict[str, Results]

    def __init__(self, methods: Iterable[str] | None = None, *, seed: int = 0, device: str = "auto") -> None:
        self.seed = seed
        self.models = {label.strip(): parse_method(label, seed=seed, device=device) for label in methods or ["slr"]}
        self._adds_heuristics = not methods

    def hide(self, network: Network, **options: Any) -> Split:
        """Split the graph into training and test links. The `options` are those of `split_links`."""
        if self._adds_heuristics:
            self.models |= {name: parse_method(name, seed=self.seed) for name in _heuristics_for(network)}
        self.network = network
        self.split = split_links(network, val=0, seed=self.seed, **options)
        return self.split

    def fit(self, features: Any = None) -> None:
        """Fit each model on the training graph, and test it. Only the first gives notices: the others use less."""
        self.features = features
        train_features = training_features(features, self.network, self.split.train)
        for index, model in enumerate(self.models.values()):
            with warnings.catch_warnings():
                if index > 0:
                    warnings.simplefilter("ignore", Notice)
                model.fit(self.split.train, train_features)
        self.results = {label: evaluate_in_full(model, self.split) for label, model in self.models.items()}

    def figures(self, by_relation: bool = False) -> pd.DataFrame:
        """A row for each method, with what `evaluate` gives. With `by_relation`, those of its relations follow it."""
        rows = []
        for label, (overall, of_relations, _) in self.results.items():
            if by_relation and of_relations is not None:
                rows.append({"method": label, "relation": None, "triples": len(self.split.test.pos), **overall})
                rows += [{"method": label, **row} for row in of_relations.to_dict("records")]
            else:
                rows.append({"method": label, **overall})
        return pd.DataFrame(rows)


def _heuristics_for(network: Network) -> list[str]:
    """The names of the heuristics that suit a graph and can handle its size."""
    if network.links.kind.relational:
        is_small = network.num_nodes * network.num_links <= _MAX_NODES_TIMES_TRIPLES_FOR_COMPLEX
        return ["typed-paths", "complex"] if is_small else ["typed-paths"]
    if network.links.kind.bipartite:
        # Nodes on two sides have no common neighbours, which leaves the heuristics that hold all pairs.
        return ["katz", "pagerank"] if network.num_nodes <= MAX_NODES else []
    names = ["resource-allocation", "common-neighbors"]
    if network.num_nodes <= _MAX_NODES_FOR_EXTRA_KATZ:
        names.append("katz")
    return names
