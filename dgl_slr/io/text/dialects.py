"""What the edge lists of SNAP, KONECT, networkx and Gephi say about their graph."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.keys import pair_keys
from dgl_slr.io.columns import words
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.text.rows import SAMPLE_ROWS
from dgl_slr.io.times import times
from dgl_slr.io.values import numbers, row_name

# KONECT's first line, as in `% asym dynamic`. The ends are the first two columns, then come the weight and the time.
KONECT = re.compile(r"%\s*(?P<structure>sym|asym|bip)\b\s*(?P<weights>\w*)")
_KONECT_WEIGHT = 2
_KONECT_TIME = 3


def with_declarations(edges: Edges, comments: str, options: Options) -> Edges:
    """Apply what a file declares about its directions, its sides, its signs and links that were removed.

    Parameters
    ----------
    edges : Edges
        The edges of the file's table.
    comments : str
        The comments above the table.
    options : Options
        Of these, `directed` counts.

    Returns
    -------
    Edges

    Examples
    --------
    >>> table = pd.DataFrame([["a", "b", "+1"], ["a", "b", "-1"], ["b", "a", "+1"]])
    >>> edges = Edges(np.array([[0, 1], [0, 1], [1, 0]]), pd.Index(["a", "b"]), table, columns=(0, 1))
    >>> with_declarations(edges, "% asym dynamic", Options()).is_removed.tolist()
    [True, True, False]
    """
    if re.search(r"\b(directed|asym)\b", comments, re.IGNORECASE):
        edges.directed = True
    konect = KONECT.match(comments)
    if konect:
        edges.sides = konect["structure"] == "bip"
        if konect["weights"].endswith("signed") and edges.table.shape[1] > _KONECT_WEIGHT:
            edges.relation_column = _KONECT_WEIGHT
            edges.is_signed = True
        if konect["weights"] == "dynamic" and edges.table.shape[1] > _KONECT_WEIGHT:
            edges.is_removed = _removed(edges, is_symmetric=konect["structure"] == "sym")
    return _with_gephi_types(edges, options)


def _removed(edges: Edges, is_symmetric: bool) -> np.ndarray:
    """KONECT adds a link with +1 and removes it with -1. The rows up to a link's last removal stand for none."""
    table = edges.table
    signs = numbers(table.iloc[:, _KONECT_WEIGHT])
    is_odd = np.abs(signs) != 1
    if is_odd.any():
        raise InputError(f"{row_name(table, int(is_odd.argmax()))} neither adds its link (+1) nor removes it (-1)")
    step = np.arange(len(table))
    if table.shape[1] > _KONECT_TIME:
        step[np.argsort(times(table.iloc[:, _KONECT_TIME]), kind="stable")] = step.copy()
    link, keys = pd.factorize(pair_keys(edges.ends, len(edges.labels), directed=not is_symmetric))
    last_removal = np.full(len(keys), -1)
    np.maximum.at(last_removal, link[signs < 0], step[signs < 0])
    return step <= last_removal[link]


def _with_gephi_types(edges: Edges, options: Options) -> Edges:
    """Gephi's column `Type` says of each edge whether it is Directed or Undirected."""
    columns = [at for at, name in enumerate(edges.table.columns) if name == "Type" and at not in (edges.columns or ())]
    if not columns:
        return edges
    types = edges.table.iloc[:, columns[0]].str.lower()
    is_undirected = types.isin(["undirected"]).to_numpy(bool)
    if is_undirected.all() or not types.isin(["directed", "undirected"]).all():
        return edges
    if not options.directed:
        return replace(edges, directed=True)
    rows = np.flatnonzero(is_undirected)
    ends = np.concatenate([edges.ends, edges.ends[rows, ::-1]])
    return replace(edges, ends=ends, table=pd.concat([edges.table, edges.table.iloc[rows]]), directed=True)


def with_networkx_attributes(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a column for the weight and the time, if its rows end in the dictionaries that networkx writes.

    Examples
    --------
    >>> table = pd.DataFrame([["a", "b", "{'weight':", "2}"], ["b", "c", "{}", ""]])
    >>> with_networkx_attributes(table)["weight"].tolist()
    ['2', '1']
    """
    if table.shape[1] < 3 or table.columns[2] != 2 or not table[2].head(SAMPLE_ROWS).str.match(r"\{['}]").all():
        return table
    dictionaries = table[2]
    for column in table.columns[3:]:
        dictionaries = dictionaries + " " + table[column]
    attributes = {}
    for name, default in {"weight": "1", "time": ""}.items():
        values = dictionaries.str.extract(rf"'{name}': *(?:np\.\w+\()?('[^']*'|[^, )}}]+)", expand=False)
        if values.notna().any():
            attributes[name] = values.str.strip("'").fillna(default)
    return table.iloc[:, :2].assign(**attributes) if attributes else table


def refuse_table_of_nodes(table: pd.DataFrame) -> None:
    """Raise an `InputError` for the table of nodes that Gephi exports beside its table of edges."""
    names = [words(name) for name in table.columns[:2]]
    if names == [["id"], ["label"]] and table.iloc[:, 0].is_unique:
        raise InputError(
            f"the columns {table.columns[0]!r} and {table.columns[1]!r} describe nodes, not links. Give the table of "
            "edges, and this one as features; or name the two ends with source= and target= (--source and --target)"
        )
