"""From edges as they were given to a `Network`: its sides, its links, their values, and one line on what was done."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, listing
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.io import relations, values
from dgl_slr.io.columns import Column, named_column, position
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.end_columns import blank_columns
from dgl_slr.io.merging import merge_edges
from dgl_slr.io.non_links import refuse_unused_zeros
from dgl_slr.io.sides import with_sides
from dgl_slr.io.summary import (
    count_rows,
    hint_at_directions,
    lookalike_phrases,
    plain_spellings,
    summary_line,
    unused_phrases,
)
from dgl_slr.io.times import puts_day_first, times


def build(edges: Edges, options: Options) -> Network:
    """Make a simple graph of the edges, and account for each that does not become a link.

    Parameters
    ----------
    edges : Edges
        The graph as its source holds it.
    options : Options
        What the user asked for.

    Returns
    -------
    Network
        Its `summary` says what was read, and its `changes` what of that deserves a notice.

    Examples
    --------
    >>> edges = Edges(np.array([[0, 1], [1, 0], [1, 1]]), pd.Index(["a", "b"]), pd.DataFrame(index=range(3)))
    >>> build(edges, Options()).summary
    'Read 2 nodes and 1 undirected link: merged 1 repeated edge; dropped 1 self-loop.'
    """
    options = _with_declared_defaults(edges, options)
    _check_options(edges, options)
    sided = with_sides(edges, options)
    used = _used_columns(edges, options)
    changes = list(edges.notes)
    if sided.note:
        changes.append(sided.note)

    rows = _Rows(edges, used, options)
    all_edges = Links(
        len(sided.labels),
        sided.ends[rows.kept],
        directed=bool(options.directed),
        side=sided.side,
        weight=rows.weight,
        time=rows.time,
        relation=rows.relation,
        num_relations=len(rows.relation_names),
        node_type=edges.node_types.of_nodes,
        relation_types=edges.node_types.of_relations,
    )
    # A source of arcs is expected to hold an undirected link once in each direction.
    both_ways = bool(edges.directed) and not options.directed
    merged = merge_edges(all_edges, arcs=edges.ends[rows.kept] if both_ways else None, repeats=bool(options.repeats))
    changes += rows.changes
    if rows.relation is not None:
        changes += lookalike_phrases(rows.relation_names, plain_spellings(rows.relation_names), "relation")
    changes += count_rows(rows.table, merged.is_repeat, "merged {}", "repeated edge")
    if rows.time is not None and merged.is_repeat.any():
        changes.append("each link has its first time only (to keep all, pass repeats=True, --repeats)")
    changes += count_rows(rows.table, merged.is_loop, "dropped {}", "self-loop")
    changes += unused_phrases(
        edges,
        _spare_columns(edges, used),
        lost_directions=merged.has_one_way_link,
        lost_weights=rows.has_unused_weights,
    )

    node_types = () if rows.relation is None else edges.node_types.names
    network = Network(merged.links, sided.labels, relations=rows.relation_names, node_types=node_types)
    network.changes = changes + hint_at_directions(edges, used, network, options)
    _note_how_it_was_read(network, edges, rows, used, options)
    network.summary = summary_line(network, edges, _names_of(used, edges))
    return network


def _names_of(used: dict[str, int], edges: Edges) -> dict[str, object]:
    """The name of each used column, by its role."""
    names = edges.table.columns.tolist()
    return {role: names[at] for role, at in used.items()}


def _note_how_it_was_read(network: Network, edges: Edges, rows: _Rows, used: dict[str, int], options: Options) -> None:
    """Give a network what it takes to read more links in the same way."""
    names = _names_of(used, edges)
    network.columns = {role: name if isinstance(name, str) else used[role] for role, name in names.items()}
    if options.weight is False:
        network.columns["weight"] = False
    if edges.declares_relations and options.relation is False:
        network.columns["relation"] = False
    if rows.has_signs:
        network.columns["relation"] = relations.SIGN
    end_names = tuple(edges.table.columns[at] for at in edges.columns or ())
    if all(isinstance(name, str) for name in end_names) and len(set(end_names)) == 2:
        network.end_columns = end_names
    dayfirst = options.dayfirst
    if dayfirst is None and rows.time is not None:
        dayfirst = puts_day_first(rows.table.iloc[:, used["time"]], rows.time)
    spelling = {"decimal": options.decimal, "dayfirst": dayfirst}
    network.spelling = {option: value for option, value in spelling.items() if value is not None}


def _with_declared_defaults(edges: Edges, options: Options) -> Options:
    """A heterograph's relations and their directions are used unless the user says otherwise."""
    if edges.has_known_relations or relations.asks_to_find(edges.table, options.relation):
        options = options._replace(relation=relations.SIGN if edges.is_signed else True)
    if not edges.declares_relations or options.relation is False:
        return options
    if options.directed is None and not options.bipartite:
        options = options._replace(directed=True)
    return options._replace(relation=True) if options.relation is None else options


def _check_options(edges: Edges, options: Options) -> None:
    for name in ("directed", "bipartite", "dayfirst", "repeats"):
        if getattr(options, name) not in (None, True, False):
            raise InputError(f"{name} must be True or False, got {getattr(options, name)!r}")
    values.check_decimal(options.decimal)
    if options.directed and (options.bipartite or edges.directed is False):
        cause = "a bipartite link always runs from the first side to the second" if options.bipartite else "it has none"
        raise InputError(f"directed=True asks for the graph's directions, but {cause}")


def _used_columns(edges: Edges, options: Options) -> dict[str, int]:
    """The positions of the "weight", "time" and "relation" columns, of those that were asked for."""
    names = edges.table.columns.tolist()
    asked = {"weight": options.weight, "time": options.time, "relation": options.relation}
    if relations.asks_for_signs(edges.table, options.relation):
        asked["relation"] = _column_of_signs(edges, options)
    used = {}
    for role, given in asked.items():
        if given is None or given is False:
            continue
        at = named_column(edges.table, role) if given is True else position(edges.table, given)
        if given is True and role == "relation" and edges.relation_column is not None:
            at = edges.relation_column
        if at is None:
            raise InputError(f"{role}=True needs a column or attribute called {role}; there are [{listing(names)}]")
        if at in (edges.columns or ()):
            raise InputError(f"the column {names[at]!r} cannot hold both nodes and the {role}")
        used[role] = at
    return used


def _column_of_signs(edges: Edges, options: Options) -> Column:
    """The column of the weights, or else the only one beside the nodes and the times."""
    if options.weight is not None and not isinstance(options.weight, bool):
        return options.weight
    at = edges.relation_column if edges.is_signed else named_column(edges.table, "weight")
    taken = [named_column(edges.table, "time"), *options.value_columns(edges.table)]
    spare = [other for other in _spare_columns(edges, {}) if other not in taken]
    if at is None and len(spare) != 1:
        raise InputError(
            'relation="sign" takes the signs of the weights; name their column with weight= (--weight). There are '
            f"[{listing(edges.table.columns.tolist())}]"
        )
    return edges.table.columns.tolist()[spare[0] if at is None else at]


def _spare_columns(edges: Edges, used: dict[str, int]) -> list[int]:
    taken = {*used.values(), *(edges.columns or ()), *blank_columns(edges.table)}
    return [at for at in range(edges.table.shape[1]) if at not in taken]


class _Rows:
    """The rows that stand for a link, with their values. The nodes of the other rows stay in the graph."""

    def __init__(self, edges: Edges, used: dict[str, int], options: Options) -> None:
        self.table = edges.table
        self.kept: np.ndarray | slice = slice(None)
        self.changes: list[str] = []
        self.weight: np.ndarray | None = None
        self.has_unused_weights = False
        if edges.is_removed is not None:
            self._drop(edges.is_removed, "dropped {} on links that were removed", "row")

        spare = _spare_columns(edges, used)
        named = named_column(edges.table, "weight")
        self.has_signs = relations.asks_for_signs(edges.table, options.relation)
        self.relation: np.ndarray | None = None
        self.relation_names = pd.RangeIndex(0)
        if self.has_signs:
            signed = values.weights(self.table.iloc[:, used["relation"]], options.decimal, signed=True)
            self._drop(signed == 0, "dropped {} of weight 0", "edge")
            self.relation, self.relation_names = relations.from_signs(signed[signed != 0])
            self.weight = np.abs(signed[signed != 0]) if "weight" in used else None
        elif "weight" in used:
            weight = values.weights(self.table.iloc[:, used["weight"]], options.decimal)
            self._drop(weight == 0, "dropped {} of weight 0", "edge")
            self.weight = weight[weight != 0]
        elif options.weight is None and named in spare:
            weight = values.unused_weights(self.table.iloc[:, named])
            if len(weight) and not weight.any():
                raise InputError("every weight is 0. If the rows are links, pass weight=False (--no-weight)")
            self._drop(weight == 0, "dropped {} of weight 0", "edge")
            self.has_unused_weights = not np.isin(weight, (0, 1)).all()
        elif options.weight is None and edges.columns is not None:
            refuse_unused_zeros(edges.table, edges.ends, spare)

        if "relation" in used and not self.has_signs:
            self.relation, self.relation_names = relations.from_names(self.table.iloc[:, used["relation"]])
        self.time: np.ndarray | None = None
        if "time" in used:
            self.time = times(self.table.iloc[:, used["time"]], options.decimal, options.dayfirst)

    def _drop(self, is_dropped: np.ndarray, phrase: str, noun: str) -> None:
        if is_dropped.any():
            self.changes += count_rows(self.table, is_dropped, phrase, noun)
            rows = np.flatnonzero(~is_dropped)
            self.kept = rows if isinstance(self.kept, slice) else self.kept[rows]
            self.table = self.table.iloc[rows]
