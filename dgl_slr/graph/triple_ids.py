"""From the user's names of relations and ids of typed nodes to numbers.

Where a graph has several node types, a node's label is ("type", id). Next to a relation its plain id is enough, since
the relation says which types it joins.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._errors import InputError, counted
from dgl_slr.graph.network import RELATION, SIDES, Network, flatten_pairs, id_index
from dgl_slr.graph.triples import with_relation

_MAX_LISTED_RELATIONS = 50


def known_relations(network: Network) -> str:
    """The names of a graph's relations, for a message."""
    names = network.relations.tolist()
    listed = ", ".join(map(repr, names[:_MAX_LISTED_RELATIONS]))
    if len(names) > _MAX_LISTED_RELATIONS:
        listed += f" and {len(names) - _MAX_LISTED_RELATIONS:,} more"
    return listed


def require_relations(network: Network, purpose: str) -> None:
    """Raise an `InputError` if the graph has no relations."""
    if not network.links.kind.relational:
        raise InputError(f"{purpose} needs a graph with relations; read it with relation= (--relation)")


def relation_numbers(network: Network, names: Any) -> np.ndarray:
    """The numbers [n] of a list of relations, or [1] of one. A name also matches by its text, so 1 finds "1".

    Examples
    --------
    >>> import dgl_slr as slr
    >>> table = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "relation": ["likes", "fears"]})
    >>> relation_numbers(slr.as_network(table, relation=True), ["likes", "likes", "fears"])
    array([1, 1, 0])
    """
    require_relations(network, "relation=")
    is_one_name = isinstance(names, (str, bytes)) or not isinstance(names, Iterable) or getattr(names, "ndim", 1) == 0
    try:
        codes, distinct = pd.factorize(id_index([names] if is_one_name else names), use_na_sentinel=False)
    except TypeError as error:
        raise InputError(f"a relation must be a single name or number ({error})") from None
    number_by_text = network.relation_by_text
    for name in distinct:
        if str(name) not in number_by_text:
            problem = f"unknown relation {name!r}. The relations are {known_relations(network)}"
            if isinstance(name, str) and name in network.labels:
                problem += ". That is a node, and a triple is (source, target, relation)"
            raise InputError(problem)
    return np.array([number_by_text[str(name)] for name in distinct], np.int64)[codes]


def link_numbers(network: Network, pairs: Any, relation: Any = None, *, optional: bool = False) -> np.ndarray:
    """What a caller asks about, in numbers: pairs [n, 2], or in a graph with relations triples [n, 3].

    Parameters
    ----------
    network : Network
        The graph.
    pairs : list, ndarray, Tensor or DataFrame [n, 2] or [n, 3]
        Pairs of ids. They may bring their relations as a third column, or in a DataFrame as the column "relation".
    relation : name or list of names [n], optional
        The relation of all pairs, or of each. It overrides any that the pairs bring.
    optional : bool, default False
        If no relation is named, return the pairs [n, 2] and raise no error.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> table = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "relation": ["likes", "fears"]})
    >>> link_numbers(slr.as_network(table, relation=True), [("a", "c")], "likes")
    array([[0, 2, 1]])
    """
    if relation is None and not network.links.kind.relational:
        return network.pair_numbers(pairs)
    pairs, own_relations = split_off_relations(network, pairs)
    if relation is None:
        relation = own_relations
    if relation is None and len(network.relations) == 1:
        relation = network.relations[0]
    if relation is None:
        numbers = pair_numbers(network, pairs)
        if len(numbers) and not optional:
            raise InputError(f"the graph has relations, so name one with relation=: {known_relations(network)}")
        return numbers if optional else np.empty((0, 3), np.int64)

    relations = relation_numbers(network, relation)
    if len(relations) != 1 and hasattr(pairs, "__len__") and len(relations) != len(pairs):
        raise InputError(
            f"got {counted(len(relations), 'relation')} for {counted(len(pairs), 'pair')}; give one, or one for each"
        )
    return with_relation(pair_numbers(network, pairs, relations), relations)


def split_off_relations(network: Network, rows: Any) -> tuple[Any, Any]:
    """The pairs in some rows, and their relations, or None if the rows name none."""
    if isinstance(rows, pd.DataFrame):
        names = [name for name in (RELATION, network.columns.get("relation")) if name in rows.columns]
        if names and rows.shape[1] > 2:
            return rows.drop(columns=names[0]), rows[names[0]]
        if rows.shape[1] == 3 and not set(SIDES) <= set(rows.columns):
            return rows.iloc[:, :2], rows.iloc[:, 2]
        return rows, None
    if isinstance(rows, (np.ndarray, torch.Tensor)):
        return (rows[:, :2], rows[:, 2]) if rows.ndim == 2 and rows.shape[1] == 3 else (rows, None)
    if not isinstance(rows, Iterable):
        return rows, None
    rows = list(rows)
    if rows and all(isinstance(row, (tuple, list, np.ndarray)) and len(row) == 3 for row in rows):
        return [row[:2] for row in rows], [row[2] for row in rows]
    return rows, None


def pair_numbers(network: Network, pairs: Any, relations: np.ndarray | None = None) -> np.ndarray:
    """Like `Network.pair_numbers`, but a plain id has the type that its pair's relation gives it.

    `relations` has the shape [n] or [1]. Without it, an end has a type if all relations agree on one.
    """
    relation_types = network.links.relation_types
    if relation_types is None:
        return network.pair_numbers(pairs)
    ids = id_index(flatten_pairs(pairs))
    end_types = _common_types(relation_types) if relations is None else relation_types[relations]
    return typed_node_numbers(network, ids, np.broadcast_to(end_types, (len(ids) // 2, 2)).ravel()).reshape(-1, 2)


def _common_types(relation_types: np.ndarray) -> np.ndarray:
    """The type of the source and of the target if all relations have the same, and otherwise -1."""
    return np.where((relation_types == relation_types[0]).all(axis=0), relation_types[0], -1)


def typed_node_numbers(network: Network, ids: pd.Index, node_types: np.ndarray) -> np.ndarray:
    """The numbers [n] of labels, or of plain ids among the nodes of `node_types` [n]. The type -1 is unknown."""
    numbers = network.labels.get_indexer(ids) if ids.dtype == object else np.full(len(ids), -1)
    for node_type, part in enumerate(network.parts):
        asked = np.flatnonzero((numbers < 0) & (node_types == node_type))
        if len(asked):
            numbers[asked] = part.numbers[part.network.find_nodes(ids[asked])]
    if (numbers < 0).any():
        first = int((numbers < 0).argmax())
        node_id = ids[[first]].tolist()[0]
        if node_types[first] >= 0 and not isinstance(node_id, tuple):
            node_id = (network.node_types[node_types[first]], node_id)
        raise network.unknown_nodes_error([node_id])
    return numbers
