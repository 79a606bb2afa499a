"""What SLRGNN trains on: a graph, its inputs, and the pairs to tell apart in it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import Tensor

from dgl_slr.evaluation.negatives import NonLinks
from dgl_slr.graph.keys import first_edges
from dgl_slr.graph.links import Links
from dgl_slr.nn.insertion import Encoding

_NUM_FOLDS = 8
_POOL_PER_LINK = 10  # Negatives are drawn once, this many for each link, and each epoch takes its own subset.
# An epoch inserts this many negatives for each link. A pair is scored without them, and as many negatives as links
# would train the model on a graph that is half noise and has twice the degrees.
_NEGATIVES_PER_LINK = 0.25


class View(NamedTuple):
    """One graph to train on.

    Attributes
    ----------
    links : Links
        The graph.
    feat : Tensor [nodes, in_feats]
        The nodes' inputs.
    encoding : callable or None
        The edge encoding of `links`, which knows its links and the pairs below.
    positives : ndarray [n, 2]
        The links to recognise.
    negative_pool : ndarray [m, 2]
        The non-links to draw from.
    """

    links: Links
    feat: Tensor
    encoding: Encoding | None
    positives: np.ndarray
    negative_pool: np.ndarray

    def draw_pairs(self, rng: np.random.Generator) -> np.ndarray:
        """The pairs of one epoch: the positives, and after them fresh negatives."""
        wanted = int(np.ceil(_NEGATIVES_PER_LINK * len(self.links)))
        drawn = rng.choice(len(self.negative_pool), min(wanted, len(self.negative_pool)), replace=False)
        return np.concatenate([self.positives, self.negative_pool[drawn]])


def negative_pool(links: Links, hops: int, far_share: float, rng: np.random.Generator) -> np.ndarray:
    """Draw distinct non-links: a `far_share` of them from anywhere, and the others from within `hops`."""
    anywhere = NonLinks(links)
    count = min(_POOL_PER_LINK * len(links), anywhere.size)
    num_far = round(far_share * count)
    far = anywhere.sample(num_far, rng)
    near = NonLinks(links, hops).sample_up_to(count - num_far, rng)
    pool = np.concatenate([far, near]) if len(near) or num_far == count else anywhere.sample(count, rng)
    return pool[first_edges(pool, links.num_nodes)]


def views_with_hidden_links(
    links: Links,
    pool: np.ndarray,
    inputs_of: Callable[[Links], Tensor],
    encoding_of: Callable[[Links], Encoding],
    rng: np.random.Generator,
) -> list[View]:
    """Cut the links into folds, and make a view for each whose positives are that fold.

    An encoding tells the links of its graph from all other pairs. So a view's inputs and encoding come from the graph
    without its positives, which are then candidates like any other.
    """
    num_folds = min(_NUM_FOLDS, len(links))
    negatives_per_view = int(np.ceil(_POOL_PER_LINK * len(links) / num_folds))
    views = []
    for hidden_ids in np.array_split(rng.permutation(len(links)), num_folds):
        rest = links.without(hidden_ids)
        positives = links.ends[hidden_ids]
        negatives = pool[rng.choice(len(pool), min(negatives_per_view, len(pool)), replace=False)]
        encoding = tabulated(encoding_of(rest), rest, np.concatenate([positives, negatives]))
        views.append(View(rest, inputs_of(rest), encoding, positives, negatives))
    return views


def tabulated(encoding: Encoding, links: Links, pairs: np.ndarray) -> Encoding:
    """Encode the links of a graph and some further pairs once, and return an encoding that only looks those up."""
    all_pairs = np.concatenate([links.ends, pairs])
    table = Links(links.num_nodes, all_pairs[first_edges(all_pairs, links.num_nodes)])
    rows = encoding(table.ends)
    return lambda asked: rows[table.find(asked)]
