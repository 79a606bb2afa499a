"""Telling which suggestions say little that is new, because their two nodes are linked already."""

from __future__ import annotations

import numpy as np

from dgl_slr._errors import counted
from dgl_slr.graph.network import Network

REVERSES = "Reverses a known link"


def notes_on(network: Network, pairs: np.ndarray) -> np.ndarray:
    """For each of the pairs [n, 2] or triples [n, 3] of node numbers, how its nodes are linked already, or "".

    Examples
    --------
    >>> import dgl_slr as slr
    >>> calls = slr.as_network([("ann", "bob"), ("ann", "bob"), ("bob", "cy")], directed=True, repeats=True)
    >>> notes_on(calls, np.array([[0, 1], [1, 0], [0, 2]])).tolist()
    ['Seen 2 times before', 'Reverses a known link', '']
    """
    links = network.links
    notes = np.full(len(pairs), "", object)
    ends = pairs[:, :2]
    if links.kind.relational:
        notes[links.without_relations.find(ends) >= 0] = "Already linked by another relation"
    if links.directed:
        notes[links.without_relations.find(ends[:, ::-1]) >= 0] = REVERSES
    if links.count is not None:
        ids = links.find(pairs)
        notes[ids >= 0] = [f"Seen {counted(count, 'time')} before" for count in links.count[ids[ids >= 0]].tolist()]
    return notes


def how_linked(network: Network) -> tuple[str, str]:
    """What a pair with a note does, and what one without does not, to end "These suggestions ..."."""
    kind = network.links.kind
    if kind.repeating:
        return "join two nodes that have met before", "join two nodes that have never met"
    if kind.relational:
        return "join two nodes that are linked already in another way", "join two nodes without any link"
    return "merely reverse a known link", "do not reverse a known link"
