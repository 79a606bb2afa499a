"""The nodes of a graph under the user's own ids, and how an id is looked up.

Three words name a node. Its *id* is what the user calls it. Its *number* is its position, from 0, and is all that the
algorithms see. Its *label* is its id, unless the two sides of a bipartite graph reuse ids; a label is then
("source", id) or ("target", id). In a graph with several node types it is ("type", id).

A node's *part* is the number of its type or else of its side, and 0 in a graph that has neither.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dgl_slr._errors import InputError, counted, listing
from dgl_slr.graph.ids import SIDES, id_index, text_of

_MAX_NAMED_IDS = 3  # An error names this many unknown ids, and counts the others.
_MAX_SEARCHED_IDS = 1_000_000  # A suggestion looks through this many ids, so that an error comes quickly.

# Display names, by a node's part and the text of its id. They may cover more nodes than a graph has, or fewer.
Names = dict[tuple[int, str], str]


class Nodes:
    """The part of a `Network` that knows its nodes: their ids, their sides or types, and their display names.

    Parameters
    ----------
    labels : pandas.Index [nodes]
        The label of each node.
    side : ndarray [nodes] of bool, optional
        True on the second side of a bipartite graph.
    node_type : ndarray [nodes] of int, optional
        The type of each node.
    node_types : tuple of str, optional
        The name of each type.

    Examples
    --------
    >>> Nodes(pd.Index(["ann", "bob"])).node_numbers(["bob"])
    array([1])
    """

    def __init__(
        self,
        labels: pd.Index,
        side: np.ndarray | None = None,
        node_type: np.ndarray | None = None,
        node_types: tuple[str, ...] = (),
    ) -> None:
        self.labels = labels
        self.node_types = node_types
        self.end_columns: tuple[str, ...] = ()
        self.names: Names = {}
        self._side = side
        self._node_type = node_type

    @property
    def num_nodes(self) -> int:
        """The number of nodes, with or without links."""
        return len(self.labels)

    @property
    def part_names(self) -> tuple[str, ...]:
        """What a label calls each part: the node types, or else the two sides. It is empty if there is one part."""
        if self.has_typed_labels:
            return self.node_types
        return () if self._side is None else SIDES

    @property
    def num_parts(self) -> int:
        """The number of node types, or else 2 in a bipartite graph and 1 in any other."""
        return max(len(self.part_names), 1)

    @cached_property
    def part(self) -> np.ndarray:
        """The part of each node, as an array [nodes]."""
        of_nodes = self._node_type if self.has_typed_labels else self._side
        return np.zeros(self.num_nodes, np.int64) if of_nodes is None else of_nodes.astype(np.int64)

    def display_names(self, numbers: ArrayLike) -> list[str]:
        """Give the text under which to show some nodes: their display names, or else their ids.

        Parameters
        ----------
        numbers : array [n]
            Node numbers.

        Returns
        -------
        list of str

        Examples
        --------
        >>> import dgl_slr as slr
        >>> network = slr.as_network([("ann", 7)], names=pd.Series({7: "Heat"}))
        >>> network.display_names([0, 1])
        ['ann', 'Heat']
        """
        distinct, positions = np.unique(np.asarray(numbers, np.int64), return_inverse=True)
        keys = zip(self.part[distinct].tolist(), map(text_of, self.ids[distinct]), strict=True)
        names = [self.names.get((part, text), text) for part, text in keys]
        return np.array(names, object)[positions].tolist()

    # From ids to node numbers.

    @cached_property
    def reuses_ids(self) -> bool:
        """Whether the two sides reuse ids, so that the labels are ("source", id) and ("target", id)."""
        if self._side is None:
            return False
        for label, side in zip(self.labels, self._side.tolist(), strict=True):
            names_its_side = isinstance(label, tuple) and len(label) == 2 and label[0] == SIDES[side]
            if not names_its_side:
                return False
        return True

    @property
    def has_typed_labels(self) -> bool:
        """Whether the nodes are of several types, so that the labels are ("type", id)."""
        return len(self.node_types) > 1

    @cached_property
    def ids(self) -> pd.Index:
        """The id of each node: its label without any side or type. An id stands once for each that uses it."""
        if not self.reuses_ids and not self.has_typed_labels:
            return self.labels
        return id_index(node_id for _, node_id in self.labels)

    @property
    def side_names(self) -> tuple[str, ...]:
        """The node types of the two sides, such as ("user", "item"), if the source named them. Otherwise empty.

        They are the name of `labels`, so that every network over these nodes has them.
        """
        return self.labels.name if isinstance(self.labels.name, tuple) else ()

    def find_nodes(self, ids: Iterable[Any], side: ArrayLike | None = None) -> np.ndarray:
        """Look up the numbers of some nodes, allowing for unknown ids.

        An id also matches by its text, so 7 finds "7". It never finds "007".

        Parameters
        ----------
        ids : iterable [n]
            Ids or labels. A side also goes by its node type or its column, as in ("user", 7) and ("userId", 7).
            The text "user:7" means ("user", 7), unless a node has that very id.
        side : int or array [n], optional
            Where to look for a plain id if the two sides reuse ids: 0, the default, for the sources and 1 for the
            targets. Give one value for all ids, or one for each. In a graph with several node types it is the number
            of a type, and by default or with -1 an id must name its own.

        Returns
        -------
        ndarray [n] of int64
            The number of each node, or -1 for an unknown id.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("ann", "bob")]).find_nodes(["bob", "zoe"])
        array([ 1, -1])
        """
        index = id_index(ids)
        if self._may_name_types(index):
            index = id_index(map(self._without_node_type, index))
        try:
            are_plain_ids = self.has_typed_labels and index.dtype != object  # No label is a plain number.
            numbers = np.full(len(index), -1) if are_plain_ids else self.labels.get_indexer(index)
            numbers = numbers.astype(np.int64, copy=False)
        except TypeError as error:
            raise InputError(f"node ids must be single values such as numbers or text ({error})") from None

        missing = np.flatnonzero(numbers < 0)
        if len(missing) == 0:
            return numbers
        if self.reuses_ids or self.has_typed_labels:
            if side is None:
                side = -1 if self.has_typed_labels else 0
            side_of_missing = np.broadcast_to(side, len(index))[missing]
            for side_number, one_side in enumerate(self._parts):
                asked = missing[side_of_missing == side_number]
                positions = one_side.nodes.find_nodes(index[asked])
                numbers[asked] = one_side.numbers[positions]
        else:
            numbers[missing] = self._find_by_text(index[missing])
        if self._part_by_name and index.dtype == object:
            missing = np.flatnonzero(numbers < 0)
            numbers[missing] = self._find_typed_texts(index[missing])
        return numbers

    @cached_property
    def _part_by_name(self) -> dict[str, int]:
        """The names that can stand before a colon in an id. There are none where a plain id names every node."""
        if self._side is None:
            return {name: part for part, name in enumerate(self.node_types)}
        if not self.reuses_ids and not self.side_names:
            return {}
        return {name: part for names in (self.side_names or self.end_columns, SIDES) for part, name in enumerate(names)}

    def split_typed(self, node_id: Any) -> tuple[int, Any]:
        """Take ("user", 7) or "user:7" apart.

        Parameters
        ----------
        node_id : any
            An id, which need not be in the graph.

        Returns
        -------
        part : int
            The side or type that the id names, or -1 if it names none.
        id : any
            What is left of the id.

        Examples
        --------
        >>> Nodes(pd.Index([7]), node_types=("user",)).split_typed("user:7")
        (0, '7')
        """
        if isinstance(node_id, tuple) and len(node_id) == 2 and node_id[0] in self._part_by_name:
            return self._part_by_name[node_id[0]], node_id[1]
        if isinstance(node_id, str) and ":" in node_id:
            names = [name for name in self._part_by_name if node_id.startswith(f"{name}:")]
            if names:
                name = max(names, key=len)  # The name of a type may hold a colon too.
                return self._part_by_name[name], node_id[len(name) + 1 :]
        return -1, node_id

    def _find_typed_texts(self, ids: pd.Index) -> np.ndarray:
        """The number of the node that each text such as "user:7" names, or -1."""
        numbers = np.full(len(ids), -1)
        split = [self.split_typed(node_id) if isinstance(node_id, str) else (-1, node_id) for node_id in ids]
        parts = np.array([part for part, _ in split], np.int64)
        for part in np.unique(parts[parts >= 0]):
            asked = np.flatnonzero(parts == part)
            one_part = self._parts[part]
            numbers[asked] = one_part.numbers[one_part.nodes.find_nodes(split[at][1] for at in asked)]
        return numbers

    def find_in_part(self, ids: Iterable[Any], part: ArrayLike) -> np.ndarray:
        """Like `find_nodes`, but an id that only another side or type has is unknown.

        Parameters
        ----------
        ids : iterable [n]
            Ids or labels.
        part : int or array [n]
            The side or type of all ids, or of each.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("ann", "tea")], bipartite=True).find_in_part(["ann", "tea"], 1)
        array([-1,  1])
        """
        numbers = self.find_nodes(ids, part)
        return np.where(self.part[numbers] == part, numbers, -1)

    def has_id(self, node_id: Any) -> bool:
        """Tell whether any side or type has a node with this id.

        Parameters
        ----------
        node_id : any
            An id or a label, which matches as in `find_nodes`.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([(7, 8)]).has_id("7")
        True
        """
        return bool(self.find_nodes([node_id] * self.num_parts, side=np.arange(self.num_parts)).max() >= 0)

    def _may_name_types(self, index: pd.Index) -> bool:
        has_names = self._side is not None or len(self.node_types) == 1
        return has_names and index.dtype == object and index.inferred_type != "string"

    def _without_node_type(self, node_id: Any) -> Any:
        """The label of ("user", 7): ("source", 7), or just 7 if the labels are plain. Any other id stays as it is."""
        if not isinstance(node_id, tuple) or len(node_id) != 2:
            return node_id
        if self._side is None:
            return node_id[1] if node_id[0] in self.node_types else node_id
        names = self.side_names or self.end_columns
        if node_id[0] in names and node_id[0] not in SIDES:
            node_id = SIDES[names.index(node_id[0])], node_id[1]
        if not self.reuses_ids and node_id[0] in SIDES and node_id not in self.labels:
            number = self.find_in_part([node_id[1]], SIDES.index(node_id[0]))[0]
            return self.labels[number] if number >= 0 else node_id
        return node_id

    @cached_property
    def _parts(self) -> list[_Part]:
        """The first and the second side, or else the nodes of each type, each with its own table of ids."""
        parts = []
        for part in range(self.num_parts):
            numbers = np.flatnonzero(self.part == part)
            parts.append(_Part(Nodes(self.ids[numbers]), numbers=np.append(numbers, -1)))
        return parts

    def _find_by_text(self, ids: pd.Index) -> np.ndarray:
        """The number of the one node whose label has the same text as each id, or -1."""
        positions = self._number_by_text.index.get_indexer([text_of(node_id) for node_id in ids])
        # An id that is not found has the position -1, which picks the appended -1.
        return np.append(self._number_by_text.to_numpy(), -1)[positions]

    @cached_property
    def _number_by_text(self) -> pd.Series:
        """Node numbers, indexed by the text of their labels. Labels that share a text, as 7 and "7", are left out."""
        numbers = pd.Series(np.arange(self.num_nodes), index=[text_of(label) for label in self.labels])
        is_ambiguous = numbers.index.duplicated(keep=False)
        return numbers[~is_ambiguous]

    def node_numbers(self, ids: Iterable[Any], side: ArrayLike | None = None) -> np.ndarray:
        """Look up the numbers of some nodes, all of which must be in the graph.

        Parameters
        ----------
        ids : iterable [n]
            Ids or labels, which match as in `find_nodes`.
        side : int or array [n], optional
            Where to look for a plain id, as in `find_nodes`.

        Returns
        -------
        ndarray [n] of int64

        Raises
        ------
        InputError
            If an id is unknown. The message names it.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("ann", "bob")]).node_numbers(["bob", "ann"])
        array([1, 0])
        """
        index = id_index(ids)
        numbers = self.find_nodes(index, side)
        is_unknown = numbers < 0
        if is_unknown.any():
            unknown = index[is_unknown].unique().tolist()
            node_type = np.broadcast_to(-1 if side is None else side, len(index))[is_unknown][0]
            if self.has_typed_labels and node_type >= 0 and self._lacks_type(unknown[0]):
                unknown = [(self.node_types[node_type], unknown[0])]
            raise self._unknown_nodes_error(unknown)
        return numbers

    def _lacks_type(self, node_id: Any) -> bool:
        return not isinstance(node_id, tuple) and self.split_typed(node_id)[0] < 0

    def _unknown_nodes_error(self, unknown: list[Any]) -> InputError:
        named = listing(unknown, _MAX_NAMED_IDS)
        advice = (
            self.did_you_mean(unknown[0]) or "To score new nodes, pass a graph that holds them, or update the model"
        )
        if self.has_typed_labels and self._lacks_type(unknown[0]):
            node_type, node_id = self.labels[0]
            advice = f"Name a node with its type, as in {self.labels[0]!r}, or in a command {node_type}:{node_id}"
        return InputError(f"unknown node {named}: not among the graph's {counted(self.num_nodes, 'node')}. {advice}")

    def did_you_mean(self, unknown: Any) -> str:
        """Suggest an id in place of one that was not found.

        Parameters
        ----------
        unknown : any
            The id that was not found.

        Returns
        -------
        str
            A question that names the shortest id that starts with `unknown`, in any letter case. Failing that, it
            names the node whose display name starts so. It is empty if there is no such node, and for a whole number.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("Annabel", "Bob")]).did_you_mean("ann")
        "Did you mean 'Annabel'?"
        """
        prefix = str(unknown).casefold()
        if prefix.isdigit():
            return ""  # Node 1340 is no likelier to be meant by 134 than any other node.

        searched = self.ids[:_MAX_SEARCHED_IDS]
        matches = [text for text in searched if isinstance(text, str) and text.casefold().startswith(prefix)]
        if matches:
            return f"Did you mean {min(matches, key=len)!r}?"
        return self._suggest_by_name(prefix)

    def _suggest_by_name(self, prefix: str) -> str:
        """Give the id of the node with the shortest display name that starts with a prefix in lower case."""
        if not self.names:
            return ""
        names = self.display_names(np.arange(min(self.num_nodes, _MAX_SEARCHED_IDS)))
        matches = [node for node, name in enumerate(names) if name.casefold().startswith(prefix)]
        if not matches:
            return ""

        node = min(matches, key=lambda match: len(names[match]))
        node_id = text_of(self.ids[node])
        if self.reuses_ids or self.has_typed_labels:
            node_id = f"{self.part_names[self.part[node]]}:{node_id}"
        return f"Ask by id, and not by name. Did you mean {node_id!r}, which is {names[node]!r}?"


class _Part(NamedTuple):
    """One side of a graph whose sides reuse ids, or its nodes of one type."""

    nodes: Nodes  # These nodes alone, labelled with their plain ids.
    numbers: np.ndarray  # Their numbers in the whole graph. A last entry of -1 keeps "not found" at -1.
