"""Whether the nodes of a graph form two sides, as users and films do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import side_labels
from dgl_slr.graph.keys import pair_keys
from dgl_slr.graph.nodes import Nodes
from dgl_slr.io.columns import words
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.names import node_type, opposed_columns

# In a smaller graph, the two columns may share no id by chance.
_FEWEST_ON_THE_LARGER_SIDE = 10
# Without a cycle, as when each customer has one plan, one side must be this many times as large as the other.
_LOPSIDED = 10
_NEARLY_ALL = 0.95

_UNDO = "if that is wrong, pass bipartite=False, --no-bipartite"
_SEPARATE = "pass bipartite=True (--bipartite)"


class Sided(NamedTuple):
    """A graph's nodes, with their sides if they have any.

    Attributes
    ----------
    ends : ndarray of shape [edges, 2]
        The node numbers of each edge, with the first side first.
    labels : pandas.Index of shape [nodes]
        The ids. Where the sides reuse ids, each is (side, id).
    side : ndarray of shape [nodes] or None
        True on the second side.
    note : str or None
        What the user should know, if the sides were inferred or may have been missed.
    """

    ends: np.ndarray
    labels: pd.Index
    side: np.ndarray | None = None
    note: str | None = None


def with_sides(edges: Edges, options: Options) -> Sided:
    """Give the nodes their sides: as the user asks, as the source declares, or as a table's two columns show.

    Parameters
    ----------
    edges : Edges
        The graph as its source holds it.
    options : Options
        Of these, `bipartite` and `directed` count.

    Returns
    -------
    Sided

    Examples
    --------
    >>> table = pd.DataFrame({"userId": [1], "movieId": [1]})
    >>> with_sides(Edges(np.array([[0, 0]]), pd.Index([1]), table, columns=(0, 1)), Options()).labels.tolist()
    [('source', 1), ('target', 1)]
    """
    without_sides = Sided(edges.ends, edges.labels)
    if options.bipartite is False:
        return without_sides
    if isinstance(edges.sides, np.ndarray):
        return without_sides if options.directed else _as_declared(edges, edges.sides, is_asked=bool(options.bipartite))

    in_first, in_second = (np.bincount(column, minlength=len(edges.labels)) > 0 for column in edges.ends.T)
    shares_ids = bool((in_first & in_second).any())
    reason = "it declares two sides" if edges.sides else _named_types(edges)
    if options.directed:
        if reason and shares_ids:
            raise InputError(
                f"the two columns share ids, but {reason}. To keep the sides apart, leave out directed=True; if the "
                "ids name the same nodes, pass bipartite=False (--no-bipartite)"
            )
        return without_sides
    if not options.bipartite and not reason:
        if edges.columns is None:
            return without_sides
        if shares_ids:
            return without_sides._replace(note=_hint_at_reuse(edges, in_first, in_second))
        if not _is_disjoint_by_design(edges, int(in_first.sum()), int(in_second.sum())):
            return without_sides
        reason = "the two columns share no id"

    note = None if options.bipartite else f"taken as bipartite, since {reason} ({_UNDO})"
    if not shares_ids:
        return Sided(edges.ends, edges.labels, in_second, note)
    if edges.columns is None:
        raise InputError("bipartite=True needs two columns of ids, or a node attribute `bipartite` of 0 or 1")
    num_first = int(in_first.sum())
    first_numbers = in_first.cumsum() - 1
    second_numbers = in_second.cumsum() - 1 + num_first
    ends = np.stack([first_numbers[edges.ends[:, 0]], second_numbers[edges.ends[:, 1]]], axis=1)
    labels = side_labels(edges.labels[in_first], edges.labels[in_second])
    return Sided(ends, labels, np.arange(len(labels)) >= num_first, note)


def numbers_sides_apart(nodes: Nodes) -> bool:
    """Whether each side of a graph has ids of its own, so that user 1 is not film 1 even if no id is on both yet."""
    return nodes.reuses_ids or bool(nodes.side_names) or _are_two_types(nodes.end_columns)


def _are_two_types(names: Sequence[object]) -> bool:
    """Two nouns are not enough, as employee and manager show."""
    types = {node_type(name) for name in names}
    return len(types) == 2 and None not in types


def _as_declared(edges: Edges, side: np.ndarray, is_asked: bool) -> Sided:
    ends = edges.ends
    inside = np.flatnonzero(side[ends[:, 0]] == side[ends[:, 1]])
    if len(inside):
        link = tuple(edges.labels[ends[inside[0]]].tolist())
        raise InputError(
            f"the link {link} lies inside one of the declared sides. Remove it, or pass bipartite=False "
            "(--no-bipartite)"
        )
    note = None if is_asked else "taken as bipartite, since it declares two sides"
    return Sided(np.where(side[ends[:, :1]], ends[:, ::-1], ends), edges.labels, side, note)


def _column_names(edges: Edges) -> list[object]:
    return [edges.table.columns[at] for at in edges.columns or ()]


def _named_types(edges: Edges) -> str | None:
    """The reason, if the header names two types of node."""
    names = _column_names(edges)
    if not _are_two_types(names):
        return None
    return f"{names[0]!r} and {names[1]!r} name two types of node"


def _is_disjoint_by_design(edges: Edges, num_first: int, num_second: int) -> bool:
    """Whether it is more than chance that the two columns share no id."""
    smaller, larger = sorted([num_first, num_second])
    if smaller < 2 or larger < _FEWEST_ON_THE_LARGER_SIDE:
        return False
    return larger >= _LOPSIDED * smaller or _has_more_links_than_nodes(edges)


def _has_more_links_than_nodes(edges: Edges) -> bool:
    num_nodes = len(edges.labels)
    return len(pd.unique(pair_keys(edges.ends, num_nodes))) > num_nodes


def _hint_at_reuse(edges: Edges, in_first: np.ndarray, in_second: np.ndarray) -> str | None:
    """A note, if the columns may number two types of node, each on its own."""
    names = _column_names(edges)
    if opposed_columns(names) or None not in map(node_type, names):
        return None
    if not all(str(label).isdecimal() for label in edges.labels[:_FEWEST_ON_THE_LARGER_SIDE]):
        return None
    are_named_ids = all("id" in words(name)[1:] for name in names)
    if are_named_ids or _count_separately(edges, in_first, in_second):
        return f"took equal ids in the two columns as one node; if they number two types of node, {_SEPARATE}"
    return None


def _count_separately(edges: Edges, in_first: np.ndarray, in_second: np.ndarray) -> bool:
    """Whether each column holds nearly all numbers from 0 or 1 up to its own, different highest."""
    numbers = pd.to_numeric(edges.labels, errors="coerce").to_numpy(float)
    columns = [numbers[in_first], numbers[in_second]]
    if not all(column.min() <= 1 and len(column) >= _NEARLY_ALL * column.max() for column in columns):
        return False
    smaller, larger = sorted(map(len, columns))
    return _FEWEST_ON_THE_LARGER_SIDE <= smaller < 0.75 * larger and _has_more_links_than_nodes(edges)
