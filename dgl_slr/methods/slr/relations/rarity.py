"""Asking about the triples of a small relation more often than about those of a large one.

The relation that matters is often a small one, such as "treats" among many facts about genes. A triple that is asked
twice meets twice as many rivals, so it teaches more than one that only counts double in the loss.
"""

from __future__ import annotations

import numpy as np

from dgl_slr.graph.links import Links

_RARITY_POWER = 0.5
_MOST_RARITY = 3  # Asking a triple more often would make the network learn a tiny relation by heart.


def asking_rates(links: Links) -> np.ndarray:
    """How often a hidden triple of each relation [relations] is asked. The average triple is asked about once."""
    sizes = np.bincount(links.triples[:, 2], minlength=links.num_relations)
    rarity = np.maximum(sizes, 1) ** -_RARITY_POWER
    return np.minimum(rarity / np.average(rarity, weights=sizes + 1), _MOST_RARITY)


def resampled(triples: np.ndarray, rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each of the triples [n, 3] as often as its relation's rate says, rounded up or down at random.

    If none would be left, they stay as they are.
    """
    counts = np.floor(rates[triples[:, 2]] + rng.random(len(triples))).astype(np.int64)
    return triples.repeat(counts, axis=0) if counts.any() else triples
