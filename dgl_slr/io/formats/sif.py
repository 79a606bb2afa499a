"""Cytoscape's SIF, in which each line holds a node, or a node, a relation and any number of partners."""

from __future__ import annotations

import re
from typing import NamedTuple

import pandas as pd

from dgl_slr._errors import InputError, counted
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.network import RELATION
from dgl_slr.io.columns import is_number
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, split_words
from dgl_slr.io.objects.tables import from_table
from dgl_slr.io.text.accents import with_one_spelling

_LINK_COLUMNS = ("source", RELATION, "target")
_LINK_FIELDS = len(_LINK_COLUMNS)
_COMMENT = re.compile(r"#(\s|$)")
_RELATION_HEADING = re.compile(r"interaction|relation|type|edge|predicate", re.IGNORECASE)
_SOURCE_HEADING = re.compile(r"source|from|head|subject|(participant|interactor)[_ ]?a", re.IGNORECASE)
# Pathway Commons lists the nodes, under this header, below the links.
_NODE_SECTION = ["PARTICIPANT", "PARTICIPANT_TYPE"]
# This many lines of one length are a table, not lists of partners that happen to be equally long.
_FEWEST_TABLE_ROWS = 10


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read(text: str, layout: Layout, options: Options) -> Edges:
    """The edges of the file, with their relations. Below a header, the columns after the third are attributes."""
    rows, notes = _rows(text)
    has_header = _starts_with_header(rows) if layout.header is None else layout.header
    extra_columns = []
    if has_header and rows:
        header, *rows = rows
        extra_columns = header.cells[_LINK_FIELDS:]
        notes.append(f"took line {header.line} ({', '.join(header.cells[:_LINK_FIELDS])}) as the header")
    link_rows = [row for row in rows if len(row.cells) > 1]
    for row in link_rows:
        if not any(row.cells[2:]):
            raise InputError(f"line {row.line} has too few fields: SIF needs a node, a relation and its partners")

    if extra_columns:
        table = _one_link_a_row(link_rows, extra_columns)
    else:
        if layout.header is None:
            _refuse_attributes(link_rows)
        links = [(line, *cells[:2], partner) for line, cells in link_rows for partner in cells[2:] if partner]
        table = pd.DataFrame(links, columns=["line", *_LINK_COLUMNS]).set_index("line")
    edges = from_table(table, options, "source", "target")
    edges.relation_column = _LINK_COLUMNS.index(RELATION)
    lone_nodes = [row.cells[0] for row in rows if len(row.cells) == 1]
    edges.labels = id_index(dict.fromkeys([*edges.labels, *lone_nodes]))
    edges.notes += notes
    return with_one_spelling(edges)


def _rows(text: str) -> tuple[list[_Row], list[str]]:
    """The rows of the links and lone nodes, and notes on the lines that were left out below the first."""
    has_tabs = "\t" in text  # Names may then hold spaces.
    rows: list[_Row] = []
    notes = []
    comment_lines = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if not line:
            continue
        cells = [cell.strip(' "') for cell in line.split("\t")] if has_tabs else split_words(line)
        if line[0] == "#" and _COMMENT.match(line) and not (has_tabs and rows and len(cells) >= _LINK_FIELDS):
            if rows:
                comment_lines.append(number)
        elif cells[:2] == _NODE_SECTION:
            notes.append(f"skipped the table of nodes that starts on line {number}")
            break
        elif has_tabs and len(cells) == 1 and len(line.split()) >= _LINK_FIELDS:
            raise InputError(f"line {number} is separated by spaces, but other lines by tabs")
        else:
            rows.append(_Row(number, cells))
    if comment_lines:
        notes.append(f"skipped {counted(len(comment_lines), 'comment')}, the first on line {comment_lines[0]}")
    return rows, notes


def _starts_with_header(rows: list[_Row]) -> bool:
    """Whether the first row has the words of a header, and none of its cells comes again."""
    if len(rows) < 2 or len(rows[0].cells) < _LINK_FIELDS:
        return False
    source, relation, target = rows[0].cells[:_LINK_FIELDS]
    if not (_RELATION_HEADING.search(relation) or _SOURCE_HEADING.match(source)):
        return False
    return all({source, relation, target}.isdisjoint(row.cells[:_LINK_FIELDS]) for row in rows[1:])


def _one_link_a_row(rows: list[_Row], extra_columns: list[str]) -> pd.DataFrame:
    columns = [*_LINK_COLUMNS, *extra_columns]
    records = []
    for row in rows:
        cells = row.cells
        if len(cells) > len(columns):
            raise InputError(f"line {row.line} has more fields than the header")
        records.append(cells + [""] * (len(columns) - len(cells)))
    return pd.DataFrame(records, index=pd.Index([row.line for row in rows], name="line"), columns=columns)


def _refuse_attributes(rows: list[_Row]) -> None:
    """Refuse further partners that look like attributes: numbers beside names, or a column of strangers."""
    long_rows = [row for row in rows if len(row.cells) > _LINK_FIELDS]
    if not long_rows:
        return
    nodes = {cell for row in rows for cell in (row.cells[0], row.cells[2])}
    further = {cell for row in long_rows for cell in row.cells[_LINK_FIELDS:] if cell}
    are_numbers = all(map(is_number, further)) and not all(map(is_number, nodes))
    is_table = len(rows) >= _FEWEST_TABLE_ROWS and len({len(row.cells) for row in rows}) == 1
    if nodes.isdisjoint(further) and (are_numbers or is_table):
        line, cells = long_rows[0]
        raise InputError(
            f"cannot tell whether {cells[-1]!r} on line {line} is a further partner or an attribute. For partners pass "
            'header=False (--no-header); for attributes pass format="edges", source=0 and target=2'
        )
