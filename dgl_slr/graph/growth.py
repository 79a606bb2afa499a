"""Adding nodes to a network. The nodes that it has keep their numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr.graph.ids import id_index
from dgl_slr.graph.network import Network

_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)  # As Python writes one, so "007" is none.


def with_nodes(network: Network, ids: pd.Index, part: np.ndarray) -> Network:
    """Append nodes without links.

    Parameters
    ----------
    network : Network
        The graph.
    ids : pandas.Index [n]
        Plain ids that their sides or types do not have yet.
    part : ndarray [n]
        The side or type of each.

    Returns
    -------
    Network
        If an id is now on both sides, every label names its side.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> network = slr.as_network([(1, 2)], bipartite=True)
    >>> with_nodes(network, pd.Index([1]), np.array([1])).labels.tolist()
    [('source', 1), ('target', 2), ('target', 1)]
    """
    if not len(ids):
        return network
    links = network.links
    all_ids = id_index([*network.ids, *ids])
    all_parts = np.concatenate([network.part, part])
    changes: dict[str, Any] = {"num_nodes": len(all_ids)}
    if links.side is not None:
        changes["side"] = all_parts.astype(bool)
    if links.node_type is not None:
        changes["node_type"] = all_parts

    labels = all_ids
    if network.has_typed_labels or network.reuses_ids or all_ids.has_duplicates:
        labels = id_index(zip((network.part_names[number] for number in all_parts), all_ids, strict=True))
    labels.name = network.labels.name
    return network.with_links(links.replace(**changes), labels)


def with_missing_nodes(network: Network, ids: pd.Index, part: np.ndarray) -> tuple[Network, np.ndarray]:
    """Like `with_nodes` for any ids, which may be known or stand twice. It also gives the node number [n] of each.

    New whole numbers are appended in ascending order, so that nodes 0 to n - 1 keep their ids as their numbers.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> grown, numbers = with_missing_nodes(slr.as_network([(0, 1)]), pd.Index([3, 1, 2, 3]), np.zeros(4, int))
    >>> grown.labels.tolist(), numbers.tolist()
    ([0, 1, 2, 3], [3, 1, 2, 3])
    """
    numbers = network.find_in_part(ids, part)
    is_new = numbers < 0
    new_ids = spelled_like(ids[is_new], network)
    id_codes = pd.factorize(new_ids, sort=new_ids.dtype.kind in "iu")[0]
    keys = id_codes * network.num_parts + part[is_new]
    _, first_rows, positions = np.unique(keys, return_index=True, return_inverse=True)
    numbers[is_new] = network.num_nodes + positions
    return with_nodes(network, new_ids[first_rows], part[is_new][first_rows]), numbers


def with_nodes_of_pairs(network: Network, *, sources: Iterable[Any], targets: Iterable[Any]) -> Network:
    """Append a node for each unknown id at the ends of some pairs. A graph with node types stays as it is.

    The new ids are sorted, so that their numbers tell nothing about the order of the pairs.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> with_nodes_of_pairs(slr.as_network([("a", "b")]), sources=["d", "c"], targets=["a", "d"]).labels.tolist()
    ['a', 'b', 'c', 'd']
    """
    if network.has_typed_labels:
        return network
    for end, ids_at_end in enumerate((sources, targets)):
        ids = id_index(ids_at_end).unique()
        new_ids = id_index(sorted(ids[network.find_nodes(ids, side=end) < 0], key=repr))
        part = end if network.links.kind.bipartite else 0
        network = with_nodes(network, new_ids, np.full(len(new_ids), part))
    return network


def spelled_like(ids: pd.Index, network: Network) -> pd.Index:
    """New ids in the type of a graph's own, since a file gives "7" where a DataFrame gives 7.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> spelled_like(pd.Index(["7", "007"]), slr.as_network([(1, 2)])).tolist()
    [7, '007']
    """
    own_type = network.ids.inferred_type
    if own_type == ids.inferred_type:
        return ids
    if own_type == "integer":
        return id_index(map(_as_whole_number, ids))
    if own_type == "string":
        return id_index(str(node_id) if isinstance(node_id, (int, np.integer)) else node_id for node_id in ids)
    return ids


def _as_whole_number(node_id: Any) -> Any:
    if isinstance(node_id, str) and _WHOLE_NUMBER.fullmatch(node_id):
        return int(node_id)
    return int(node_id) if isinstance(node_id, float) and node_id.is_integer() else node_id
