"""Several methods fitted on one split, which is what `dgl-slr evaluate` and a report both start from."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from dgl_slr._errors import InputError, Notice
from dgl_slr.comparison.baselines import baselines_for
from dgl_slr.comparison.features import training_features
from dgl_slr.comparison.methods import Methods, models_by_label
from dgl_slr.evaluation import Split, split_links
from dgl_slr.evaluation.evaluate import LIST_LENGTH, Results, evaluate_in_full
from dgl_slr.graph.network import Network

# By default, a bipartite graph gets Recall@20 and NDCG@20 up to this many pairs, and repeats get Precision@100.
_MAX_PAIRS_FOR_LISTS = 20_000_000
_GRAPH_LIST_LENGTH = 100


class Trial:
    """Hides some links of a graph, and fits each method on the rest. Call `hide` and then `fit`.

    Parameters
    ----------
    methods : list of str or Predictor, optional
        As in `compare`. A bad one is refused at once. By default they are "slr" and the baselines that suit the graph.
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
    negatives : str
        Which non-links the split has, as in `split_links`.
    features : array [nodes, d], DataFrame, path or None
        The node features of the whole graph.
    results : dict
        By label, what `evaluate_in_full` gives for each fitted model.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> trial = Trial(["adamic-adar"])
    >>> len(trial.hide(slr.as_network(nx.ring_of_cliques(5, 5)), test=0.2).test.pos)
    11
    >>> trial.fit()
    >>> trial.figures()["method"].tolist()
    ['adamic-adar']
    """

    network: Network
    split: Split
    negatives: str
    features: Any
    results: dict[str, Results]

    def __init__(self, methods: Methods | None = None, *, seed: int = 0, device: str = "auto") -> None:
        self.seed = seed
        self.device = device
        self.models = models_by_label(methods or "slr", seed=seed, device=device)
        self._adds_baselines = not methods

    def hide(self, network: Network, *, negatives: str = "uniform", **options: Any) -> Split:
        """Split the graph into training and test links. The other arguments are those of `split_links`."""
        if self._adds_baselines:
            self.models |= models_by_label(baselines_for(network.links), seed=self.seed, device=self.device)
        self.network = network
        self.split = split_links(network, val=0, seed=self.seed, negatives=negatives, **options)
        self.negatives = negatives
        if not len(self.split.test.pos):
            raise InputError(_why_no_test_links(self.split))
        return self.split

    def fit(self, features: Any = None, *, k: Sequence[int] = (), top: Sequence[int] = ()) -> None:
        """Fit each model on the training graph, and test it. Only the first gives notices: the others use less.

        `k` and `top` are as in `evaluate`. By default they follow the kind of graph.
        """
        self.features = features
        train_features = training_features(features, self.network, self.split.train)
        for index, model in enumerate(self.models.values()):
            with warnings.catch_warnings():
                if index > 0:
                    warnings.simplefilter("ignore", Notice)
                model.fit(self.split.train, train_features)

        links = self.split.train.links
        if all(model.scores_alone for model in self.models.values()) and not links.kind.relational:
            if not k and links.kind.bipartite and links.num_pairs <= _MAX_PAIRS_FOR_LISTS:
                k = [LIST_LENGTH]
            if not top and links.kind.repeating:
                top = [_GRAPH_LIST_LENGTH]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Notice)  # Those on tied suggestions.
            self.results = {
                label: evaluate_in_full(model, self.split, k=k or None, top=top) for label, model in self.models.items()
            }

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

    def node_figures(self) -> pd.DataFrame:
        """For each method, the rows of `evaluate_nodes`."""
        tables = {label: results.by_node for label, results in self.results.items()}
        return pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)


def _why_no_test_links(split: Split) -> str:
    if split.test.left_out:
        return "every later link has a node that the earlier links lack, so none can be tested; split without times"
    return "the share of test links must be above 0"
