"""Relations that state one fact twice, so that one triple in training would give a hidden one away.

A triple's *mirror* is the triple of another relation that says the same: (v, u, sold_to) for (u, v, buys), or
(u, v, purchases) for a plain copy.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from dgl_slr._errors import listing, notice
from dgl_slr.graph.keys import pair_keys
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.triples import with_relation
from dgl_slr.io.objects.edge_types import REVERSE_NAME

# In UMLS, WN18RR, CoDEx-S and FB15k-237, whose relations are meant to differ, no two share more than 0.81.
_MIRRORED_SHARE = 0.85
_SYMMETRIC_SHARE = 0.95
_FEWEST_SHARED = 5  # Two rare relations may have the same few pairs by chance.
_MAX_LISTED = 3


class Mirror(NamedTuple):
    """Two relations, by number, that join nearly the same pairs. One that is its own mirror is symmetric."""

    original: int
    repetition: int
    is_reversed: bool


def find_mirrors(network: Network) -> list[Mirror]:
    """The relations that nearly mirror or copy each other, and the directed ones that nearly always hold both ways.

    Nearly all triples of both relations must have a mirror. That one only implies the other is something to learn,
    unless its name, such as "rev_buys", says that it was made from the other.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> facts = [(node, "likes", node + 1) for node in range(9)] + [(node + 1, "pleases", node) for node in range(8)]
    >>> find_mirrors(slr.as_network(facts, relation=1, directed=True))
    [Mirror(original=0, repetition=1, is_reversed=True)]
    """
    links = network.links
    if links.relation is None:
        return []
    size = np.bincount(links.relation, minlength=links.num_relations)
    is_named_reverse = np.array([bool(REVERSE_NAME.search(str(name))) for name in network.relations], bool)
    mirrors = []
    for is_reversed, shared in enumerate(_shared_pairs(links)):
        first = shared.row
        second = shared.col
        is_enough = shared.data >= _FEWEST_SHARED
        covers_first = shared.data >= _MIRRORED_SHARE * size[first]
        covers_second = shared.data >= _MIRRORED_SHARE * size[second]
        # Each pair of relations stands twice. The original is the one that is not named as a reverse, or the earlier.
        is_in_order = np.where(
            is_named_reverse[first] == is_named_reverse[second], first < second, is_named_reverse[second]
        )
        is_mirror = is_in_order & is_enough & covers_first & covers_second
        if is_reversed:
            is_mirror |= is_in_order & is_named_reverse[second] & covers_second
            is_mirror |= (first == second) & is_enough & (shared.data >= _SYMMETRIC_SHARE * size[first])
        found = np.column_stack([first, second])[is_mirror].tolist()
        mirrors += [Mirror(original, repetition, bool(is_reversed)) for original, repetition in sorted(found)]
    return mirrors


def _shared_pairs(links: Links) -> list[sp.coo_array]:
    """How many pairs each two relations share [relations, relations]: as they are, and if directed in reverse too."""
    directions = [links.ends, links.ends[:, ::-1]] if links.directed else [links.ends]
    keys = np.concatenate([pair_keys(ends, links.num_nodes, links.directed) for ends in directions])
    codes, pairs = pd.factorize(keys)
    shape = (len(pairs), links.num_relations)
    relations_of_pairs = [
        sp.csr_array((np.ones(len(links)), (pair, links.relation)), shape) for pair in np.split(codes, len(directions))
    ]
    return [(relations_of_pairs[0].T @ matrix).tocoo() for matrix in relations_of_pairs]


def find_leaders(network: Network, log: Links) -> np.ndarray | None:
    """For each row of a graph's `log`, the row that it must be hidden with. Gives a notice of what it finds.

    Returns
    -------
    ndarray [rows] or None
        A triple and its mirrors share one leader, which is one of them. With repeats, their first occurrences do, then
        their second ones, and so on. None if no two relations mirror each other.
    """
    found = find_mirrors(network)
    mirrors = [mirror for mirror in found if mirror.original != mirror.repetition]
    symmetric = [mirror.original for mirror in found if mirror.original == mirror.repetition]
    _notice_symmetric(network, symmetric)
    if not mirrors:
        return None
    _notice_mirrors(network, mirrors)
    return leaders_of(network.links, network.links.find(log.triples), mirrors)


def leaders_of(links: Links, link: np.ndarray, mirrors: list[Mirror]) -> np.ndarray:
    """The leaders [rows] of `find_leaders` for these mirrors, given the id of each row's `link`."""
    rows = pd.DataFrame({"fact": number_facts(links, mirrors)[link]})
    rows["turn"] = rows.groupby(link).cumcount()
    # An original leads, so that in a split for each node it is the users who hide what they buy, and not the items.
    is_repetition = np.isin(links.triples[link, 2], [mirror.repetition for mirror in mirrors])
    rows["row"] = rows.index
    originals_first = rows.iloc[np.argsort(is_repetition, kind="stable")]
    return originals_first.groupby(["fact", "turn"])["row"].transform("first").sort_index().to_numpy()


def number_facts(links: Links, mirrors: list[Mirror]) -> np.ndarray:
    """A number for each link [links], which it shares only with its mirrors, and with theirs."""
    links_of_relation = pd.DataFrame(links.triples).groupby(2).indices
    matches = []
    for mirror in mirrors:
        ids = links_of_relation[mirror.original]
        ends = links.ends[ids, ::-1] if mirror.is_reversed else links.ends[ids]
        mirror_ids = links.find(with_relation(ends, mirror.repetition))
        matches.append(np.stack([ids, mirror_ids])[:, mirror_ids >= 0])
    first, second = np.concatenate(matches, axis=1)
    is_same_fact = sp.csr_matrix((np.ones(len(first), bool), (first, second)), (len(links), len(links)))
    return connected_components(is_same_fact, directed=False)[1]


def _notice_mirrors(network: Network, mirrors: list[Mirror]) -> None:
    names = network.relations.tolist()
    phrases = [
        f"{names[repetition]!r} {'mirrors' if is_reversed else 'copies'} {names[original]!r}"
        for original, repetition, is_reversed in mirrors[:_MAX_LISTED]
    ]
    if len(mirrors) > _MAX_LISTED:
        phrases.append(f"{len(mirrors) - _MAX_LISTED:,} more do so")
    notice(
        f"The relation {', and '.join(phrases)}. Triples that state the same fact are hidden together, since one would "
        "give the other away."
    )


def _notice_symmetric(network: Network, relations: list[int]) -> None:
    if relations:
        notice(
            f"Nearly every triple of {listing(network.relations[relations].tolist(), _MAX_LISTED)} also stands in "
            "reverse. A hidden one is easy to find while its reverse is in training, so look at each relation's "
            "figures. If all relations hold both ways, read the graph as undirected."
        )
