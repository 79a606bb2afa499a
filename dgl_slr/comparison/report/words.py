"""The report's plain words for methods, measures and numbers."""

from __future__ import annotations

import numpy as np

METHODS = {
    "slr": "The neural network of dgl_slr, which reads the links around a pair.",
    "popularity": "Prefers the nodes that have the most links.",
    "recent-activity": "Prefers the nodes, and with repeats the pairs, that have been most active lately.",
    "resource-allocation": "Prefers pairs that share neighbours, above all ones that have few other links.",
    "adamic-adar": "Prefers pairs that share neighbours, above all ones that have few other links.",
    "common-neighbors": "Prefers the pairs that share the most neighbours.",
    "katz": "Prefers pairs that are joined by many short paths.",
    "pagerank": "Prefers pairs where a random walk from one end often reaches the other.",
    "ease": "A standard recommender: who has these partners tends to have that one too.",
    "typed-paths": "Learns which chains of relations tend to come with each relation.",
    "complex": "Learns a list of numbers for each node and each relation, and matches them.",
}


def meaning_of(measure: str, *, ranks_all_nodes: bool) -> str:
    """What a key of `evaluate` measures, in a sentence or two."""
    name, _, k = measure.partition("@")
    rivals = "all nodes that could stand at its end" if ranks_all_nodes else "the pairs that it is compared with"
    meanings = {
        "precision": f"The share of the {k} best suggestions that were hidden links.",
        "recall": f"The share of a node's hidden links that are among its own {k} best suggestions, on average.",
        "ndcg": "Like recall, but a link counts more the higher it stands in the list. A perfect list gets 1.",
        "auc": "How often a hidden link scores above a pair without a link. Guessing gets 0.5.",
        "auc_known": "The AUC among pairs that have met before: which of them meet again?",
        "auc_new": "The AUC among pairs that have never met.",
        "ap": "Average precision: the share of hidden links among the tested pairs that score as high as one.",
        "mrr": f"The average of 1 / rank, when a hidden link is ranked among {rivals}. Always first gets 1.",
    }
    return meanings[name]


def percent(share: float) -> str:
    """A share in percent, with enough decimals that a small one is not shown as 0 nor a large one as 100.

    Examples
    --------
    >>> [percent(share) for share in (0.256, 0.031, 0.000012, 0.9991, 0, 1)]
    ['26%', '3.1%', '0.0012%', 'over 99%', '0%', '100%']
    """
    if 0.99 < share < 1:
        return "over 99%"
    digits = np.format_float_positional(100 * share, precision=2, fractional=False, trim="-")
    return f"{digits}%"
