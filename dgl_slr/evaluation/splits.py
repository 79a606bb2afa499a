"""Hiding links for validation and testing."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import minimum_spanning_tree

from dgl_slr._errors import InputError, counted, one_of, whole_number
from dgl_slr.evaluation.negatives import NonLinks
from dgl_slr.graph.convert import as_network
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network


@dataclass(frozen=True, eq=False)
class Holdout:
    """Hidden links `pos` and non-links `neg`, each an array [n, 2] of the graph's own ids."""

    pos: np.ndarray
    neg: np.ndarray

    def __repr__(self) -> str:
        return f"Holdout({counted(len(self.pos), 'link')}, {counted(len(self.neg), 'non-link')})"


@dataclass(frozen=True, eq=False)
class Split:
    """The training graph, which keeps every node, and the two sets of hidden links."""

    train: Network
    val: Holdout
    test: Holdout


def split_links(
    graph: Any,
    *,
    val: float = 0.05,
    test: float = 0.1,
    seed: int = 0,
    connected: bool = False,
    negatives: str = "uniform",
    hops: int = 4,
) -> Split:
    """Split a graph's links at random, and draw as many non-links as each part has links.

    Both directions and all repeats of a link go together. Test negatives avoid every link. Validation
    negatives are drawn without a look at the test links, so by chance one may be a test link.

    Parameters
    ----------
    graph
        Anything that `as_network` takes.
    val, test : float
        Shares of the links. A share above zero gets at least one link.
    seed : int
    connected : bool
        Keep a random spanning forest in training, so that no component falls apart. Hidden links then are
        never bridges, which makes them easier to find.
    negatives : {"uniform", "near"}
        Uniform over all non-links, or over those at most `hops` apart.
    hops : int
    """
    one_of("negatives", negatives, ("uniform", "near"))
    network, rng = as_network(graph), np.random.default_rng(whole_number("seed", seed, 0))
    links = network.links
    num_val, num_test = _share("val", val, len(links)), _share("test", test, len(links))
    order = rng.permutation(len(links))
    spare = order[~_spanning_forest(links, rng)[order]] if connected else order[:-1]
    if num_val + num_test > len(spare) or not len(links):
        reason = "without splitting a component" if connected else "and still leave one to train on"
        raise InputError(
            f"cannot hide {num_val + num_test:,} of {counted(len(links), 'link')} {reason}; "
            f"at most {len(spare):,} can go"
        )
    test_ids, val_ids = spare[:num_test], spare[num_test : num_test + num_val]
    everything = np.arange(len(links))

    def holdout(ids: np.ndarray, known: Links, stream: int) -> Holdout:
        pool = NonLinks(known, hops if negatives == "near" and len(ids) else None)
        drawn = pool.sample(len(ids), np.random.default_rng([seed, stream]))
        return Holdout(network.pair_labels(links.ends[ids]), network.pair_labels(drawn))

    return Split(
        train=Network(links[np.delete(everything, spare[: num_test + num_val])], network.labels),
        val=holdout(val_ids, links[np.delete(everything, test_ids)], 1),
        test=holdout(test_ids, links, 2),
    )


def _share(name: str, share: float, num_links: int) -> int:
    if not isinstance(share, numbers.Real) or not 0 <= float(share) < 1:
        raise InputError(f"{name} must be a share from 0 to below 1, got {share!r}")
    return max(round(share * num_links), 1) if share else 0


def _spanning_forest(links: Links, rng: np.random.Generator) -> np.ndarray:
    """A mask of the links in the minimum spanning forest under random weights."""
    weights = rng.permutation(len(links)) + 1.0
    forest = minimum_spanning_tree(sp.csr_matrix((weights, links.ends.T), shape=(links.num_nodes,) * 2))
    return np.isin(weights, forest.data)
