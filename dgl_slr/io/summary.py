"""The one line on what was read, and on what was merged, dropped or left unused."""

from __future__ import annotations

import unicodedata

import numpy as np
import pandas as pd

from dgl_slr._errors import counted, listing
from dgl_slr.graph.network import Network
from dgl_slr.io import relations, values
from dgl_slr.io.columns import named_column
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.text.tally import first_place

_MAX_NAMED_COLUMNS = 3


def count_rows(table: pd.DataFrame, is_such: np.ndarray, phrase: str, noun: str) -> list[str]:
    """A phrase on these rows, if there are any. In a file, it says where the first is."""
    count = int(is_such.sum())
    if not count:
        return []
    text = phrase.format(counted(count, noun))
    if values.row_unit(table) == "line":
        text += f" {first_place(count, table.index[is_such.argmax()])}"
    return [text]


def unused_phrases(edges: Edges, spare: list[int], *, lost_directions: bool, lost_weights: bool) -> list[str]:
    """Phrases on what the source holds and the graph does not. `spare` lists the columns that were not used."""
    weight_column = named_column(edges.table, "weight")
    time_column = named_column(edges.table, "time")
    lost = {"edge directions": lost_directions, "weights": lost_weights, "times": time_column in spare}
    phrases = []
    if any(lost.values()):
        phrases.append(" and ".join(noun for noun, is_lost in lost.items() if is_lost) + " were not used")
    names = edges.table.columns.tolist()
    relation_column = relations.evident_column(edges.table) if edges.relation_column is None else edges.relation_column
    if relation_column in spare and edges.table.iloc[:, relation_column].astype(str).nunique() > 1:
        phrases.append(_unused_relations(edges, names[relation_column]))
    elif edges.relation_column is None:
        relation_column = None
    others = [names[at] for at in spare if at not in (weight_column, time_column, relation_column)]
    if edges.columns is not None and len(others) == 1:
        phrases.append(f"the column {others[0]!r} was not used")
    elif edges.columns is not None and others:
        last = (
            repr(others[-1]) if len(others) <= _MAX_NAMED_COLUMNS + 1 else f"{len(others) - _MAX_NAMED_COLUMNS:,} more"
        )
        phrases.append(f"the columns {listing(others[:-1][:_MAX_NAMED_COLUMNS])} and {last} were not used")
    return phrases


def _unused_relations(edges: Edges, column: object) -> str:
    if edges.is_signed:
        return 'signs were not used (to use them, pass relation="sign", --relation sign)'
    return f"relations were not used (to use them, pass relation={column!r}, --relation {column})"


def hint_at_directions(edges: Edges, used: dict[str, int], network: Network, options: Options) -> list[str]:
    """A row such as (head, relation, tail) reads like a sentence, which seldom holds both ways."""
    if "relation" not in used or edges.columns is None or options.directed is not None or edges.directed is not None:
        return []
    if network.links.side is not None or not edges.columns[0] < used["relation"] < edges.columns[1]:
        return []
    return ["took each relation to hold both ways (if it does not, pass directed=True, --directed)"]


def plain_spellings(names: pd.Index) -> pd.Index:
    """Names without what is easily typed in two ways: letter case, character width and a last `.0`."""
    return pd.Index([unicodedata.normalize("NFKC", str(name)).casefold().removesuffix(".0") for name in names], object)


def lookalike_phrases(names: pd.Index, plain: pd.Index, noun: str) -> list[str]:
    """A phrase on the names that share their `plain` spelling with another, if there are any."""
    repeats = np.flatnonzero(plain.duplicated())
    if not len(repeats):
        return []
    first, second = names[plain == plain[repeats[0]]][:2]
    return [f"kept {counted(len(repeats), noun)} apart from a lookalike, such as {second!r} from {first!r}"]


def summary_line(network: Network, edges: Edges, used_names: dict[str, object]) -> str:
    """The whole summary. `used_names` holds the column of each value that the links have."""
    text = f"Read {network.describe()}"
    if edges.columns is not None:
        source, target = (edges.table.columns.tolist()[at] for at in edges.columns)
        text += f" from the columns {source!r} and {target!r}"
    for role, name in used_names.items():
        if role != "relation" or not edges.declares_relations:
            text += f", with {role}s from {name!r}"
    details = "; ".join(network.changes + edges.remarks)
    return f"{text}: {details}." if details else f"{text}."
