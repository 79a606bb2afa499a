"""From the user's triples and names of relations to numbers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._errors import InputError, counted, listing
from dgl_slr.graph.ids import SIDES, id_index
from dgl_slr.graph.network import RELATION, Network
from dgl_slr.graph.triples import with_relation


def known_relations(network: Network) -> str:
    """The names of a graph's relations, for a message."""
    return listing(network.relations.tolist())


def require_relations(network: Network, purpose: str) -> None:
    """Raise an `InputError` if the graph has no relations."""
    if not network.links.kind.relational:
        raise InputError(f"{purpose} needs a graph with relations; read it with relation= (--relation)")


def relation_numbers(network: Network, names: Any) -> np.ndarray:
    """The numbers [n] of a list of relations, or [1] of one. A name also matches by its text, so 1 finds "1".

    In a heterograph, a relation can also be a canonical edge type, such as ("user", "buys", "item").

    Examples
    --------
    >>> import dgl_slr as slr
    >>> table = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "relation": ["likes", "fears"]})
    >>> relation_numbers(slr.as_network(table, relation=True), ["likes", "likes", "fears"])
    array([1, 1, 0])
    """
    require_relations(network, "relation=")
    names = _as_name(network, names)
    is_one_name = isinstance(names, (str, bytes)) or not isinstance(names, Iterable) or getattr(names, "ndim", 1) == 0
    if is_one_name and str(names) in network.relation_by_text:  # The usual case is spared the work of pandas.
        return np.array([network.relation_by_text[str(names)]])
    try:
        codes, distinct = pd.factorize(id_index([names] if is_one_name else names), use_na_sentinel=False)
    except TypeError as error:
        raise InputError(f"a relation must be a single name or number ({error})") from None
    number_by_text = network.relation_by_text
    distinct = [_as_name(network, name) for name in distinct]
    for name in distinct:
        if str(name) not in number_by_text:
            problem = f"unknown relation {name!r}. The relations are {known_relations(network)}"
            if isinstance(name, str) and name in network.labels:
                problem += ". That is a node, and a triple is (source, target, relation)"
            raise InputError(problem)
    return np.array([number_by_text[str(name)] for name in distinct], np.int64)[codes]


def _as_name(network: Network, relation: Any) -> Any:
    """The text "user:buys:item" for the edge type ("user", "buys", "item"). Anything else stays as it is."""
    if not network.node_types or not isinstance(relation, tuple) or len(relation) != 3:
        return relation
    if not all(isinstance(part, str) for part in relation):
        return relation
    text = ":".join(relation)
    is_list_of_names = relation[0] in network.relation_by_text and relation[2] in network.relation_by_text
    return relation if is_list_of_names and text not in network.relation_by_text else text


def pair_numbers(network: Network, rows: Any) -> np.ndarray:
    """The pairs [n, 2] in some pairs or triples, in numbers. Relations only serve to tell the types of plain ids.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> pair_numbers(slr.as_network([("a", "b", "likes"), ("b", "c", "fears")], relation=2), [("a", "c", "likes")])
    array([[0, 2]])
    """
    pairs, relations = split_off_relations(network, rows)
    if relations is None or not network.has_typed_labels:
        return network.pair_numbers(pairs)
    return network.pair_numbers(pairs, relation_numbers(network, relations))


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
        numbers = network.pair_numbers(pairs)
        if len(numbers) and not optional:
            raise InputError(f"the graph has relations, so name one with relation= (--as): {known_relations(network)}")
        return numbers if optional else np.empty((0, 3), np.int64)

    relations = relation_numbers(network, relation)
    if len(relations) != 1 and hasattr(pairs, "__len__") and len(relations) != len(pairs):
        raise InputError(
            f"got {counted(len(relations), 'relation')} for {counted(len(pairs), 'pair')}; give one, or one for each"
        )
    return with_relation(network.pair_numbers(pairs, relations), relations)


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
