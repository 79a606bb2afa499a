"""A graph together with the user's own node ids."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._dgl import import_dgl
from dgl_slr._errors import InputError, counted
from dgl_slr.graph.links import Links


def id_index(ids: Iterable[Any]) -> pd.Index:
    """Any ids as a flat index. Tuples stay single ids, and mixed types are not coerced."""
    if isinstance(ids, torch.Tensor):
        ids = ids.cpu().numpy()
    if isinstance(ids, np.ndarray) and ids.ndim != 1:
        raise InputError(f"expected a flat list of node ids, got shape {list(ids.shape)}")
    if isinstance(ids, (np.ndarray, pd.Series, pd.Index)) and ids.dtype.kind in "iu":
        return pd.Index(ids)
    items = list(ids)
    if items and isinstance(items[0], torch.Tensor):
        items = [torch.as_tensor(item).tolist() for item in items]
    index = pd.Index(items, dtype=object, tupleize_cols=False)
    return index.infer_objects() if index.inferred_type == "integer" else index


class Network:
    """A simple undirected graph whose nodes carry the user's ids.

    Get one from `read_graph`, `datasets.load` or `as_network`.

    Attributes
    ----------
    labels : pandas.Index
        `labels[i]` is the id of node i.
    links : Links
        The structure, in node numbers.
    """

    def __init__(self, links: Links, labels: pd.Index | None = None) -> None:
        self.links = links
        self.labels = pd.RangeIndex(links.num_nodes) if labels is None else labels

    def __repr__(self) -> str:
        return f"Network({counted(self.num_nodes, 'node')}, {counted(self.num_links, 'link')})"

    @property
    def num_nodes(self) -> int:
        return self.links.num_nodes

    @property
    def num_links(self) -> int:
        return len(self.links)

    @cached_property
    def graph(self) -> Any:
        """A DGLGraph in which edges i and i + num_links are the two directions of link i."""
        edges = torch.from_numpy(np.concatenate([self.links.ends, self.links.ends[:, ::-1]]).T.copy())
        return import_dgl().graph((edges[0], edges[1]), num_nodes=self.num_nodes)

    @cached_property
    def _texts(self) -> pd.Series:
        """Node numbers by the text of their ids, where that is unambiguous."""
        texts = pd.Series(np.arange(self.num_nodes), index=[str(label) for label in self.labels])
        return texts[~texts.index.duplicated(keep=False)]

    def find_nodes(self, ids: Iterable[Any]) -> np.ndarray:
        """The number of each id's node, or -1. An id also matches by its text: 7 finds "7", never "007"."""
        index = id_index(ids)
        try:
            numbers = self.labels.get_indexer(index).astype(np.int64, copy=False)
        except TypeError as error:
            raise InputError(f"node ids must be single values such as numbers or text ({error})") from None
        missing = np.flatnonzero(numbers < 0)
        if len(missing):
            rows = self._texts.index.get_indexer([str(label) for label in index[missing]])
            numbers[missing] = np.append(self._texts.to_numpy(), -1)[rows]
        return numbers

    def node_numbers(self, ids: Iterable[Any]) -> np.ndarray:
        """Like `find_nodes`, but an unknown id is an error that names it."""
        index = id_index(ids)
        numbers = self.find_nodes(index)
        if (numbers < 0).any():
            unknown = index[numbers < 0].unique().tolist()
            more = f" and {len(unknown) - 3:,} more" if len(unknown) > 3 else ""
            raise InputError(
                f"unknown node {', '.join(map(repr, unknown[:3]))}{more}: not among the graph's "
                f"{counted(self.num_nodes, 'node')}. To score new nodes, pass a graph that holds them"
            )
        return numbers

    def pair_numbers(self, pairs: Any) -> np.ndarray:
        """Node numbers [n, 2] for a list, array, tensor or DataFrame with one pair of ids a row."""
        if isinstance(pairs, torch.Tensor):
            pairs = pairs.cpu().numpy()
        if isinstance(pairs, pd.DataFrame):
            named = {"source", "target"} <= set(pairs.columns)
            pairs = (pairs[["source", "target"]] if named else pairs).to_numpy(object)
        if isinstance(pairs, np.ndarray):
            if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
                raise InputError(f"pairs must have shape [n, 2], one pair a row; got {list(pairs.shape)}")
            return self.node_numbers(np.asarray(pairs).ravel()).reshape(-1, 2)
        if not isinstance(pairs, Iterable):
            raise InputError(f"pairs must be a list of pairs, got {type(pairs).__name__}")
        ids: list[Any] = []
        for row, pair in enumerate(pairs):
            if isinstance(pair, (str, bytes)) or not hasattr(pair, "__len__") or len(pair) != 2:
                raise InputError(f"pairs must have shape [n, 2], such as [(u, v)]; row {row} is {pair!r}")
            ids.extend(pair)
        return self.node_numbers(ids).reshape(-1, 2)

    def pair_labels(self, pairs: np.ndarray) -> np.ndarray:
        """The inverse of `pair_numbers`."""
        return self.labels.to_numpy()[pairs]
