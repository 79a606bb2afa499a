"""Scoring a graph that has unlinked nodes: those that only a table of features names.

They are the last nodes of the graph. A method may read the size of the whole graph, so a pair of the other nodes is
scored on the graph without them. Its score then does not depend on how many further rows the table has.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from dgl_slr.predictors.inputs import Data


def apart(work: Callable[[Data, np.ndarray], np.ndarray], data: Data, pairs: np.ndarray) -> np.ndarray:
    """Give each pair its result from the graph that it belongs to.

    Parameters
    ----------
    work : callable
        From a graph and pairs [n, 2] or triples [n, 3] to a result [n, ...].
    data : Data
        The graph, with any unlinked nodes.
    pairs : ndarray [n, 2] or [n, 3]
        Node numbers.

    Examples
    --------
    >>> from dgl_slr.graph.links import Links
    >>> data = Data(Links(5, np.array([[0, 1], [1, 2]])), num_unlinked=2)
    >>> apart(lambda data, pairs: np.full(len(pairs), data.links.num_nodes), data, np.array([[0, 4], [0, 2]]))
    array([5, 3])
    """
    if not data.num_unlinked:
        return work(data, pairs)
    is_linked = _are_linked(data, pairs)
    if is_linked.all():
        return work(data.linked, pairs)
    of_others = work(data, pairs[~is_linked])
    results = np.empty((len(pairs), *of_others.shape[1:]), of_others.dtype)
    results[~is_linked] = of_others
    if is_linked.any():
        results[is_linked] = work(data.linked, pairs[is_linked])
    return results


def needs_apart(data: Data, pairs: np.ndarray) -> bool:
    """Whether some of the pairs belong to another graph than `data`: the one without its unlinked nodes."""
    return bool(data.num_unlinked and _are_linked(data, pairs).any())


def graph_for(data: Data, pairs: np.ndarray) -> Data:
    """The graph without its unlinked nodes, unless the pairs name one."""
    return data.linked if _are_linked(data, pairs).all() else data


def _are_linked(data: Data, pairs: np.ndarray) -> np.ndarray:
    return np.maximum(pairs[:, 0], pairs[:, 1]) < data.links.num_nodes - data.num_unlinked
