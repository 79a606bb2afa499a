"""The graph in delimited text or a worksheet: an edge list, unless it turns out to be an adjacency list."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.pair_tables import known_ends
from dgl_slr.io.columns import Column
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.known_columns import is_known_link
from dgl_slr.io.names import named_ends, names_opposites
from dgl_slr.io.objects.tables import from_table
from dgl_slr.io.text import adjacency, comments, dialects, faults
from dgl_slr.io.text.cells import Cells
from dgl_slr.io.text.known_ids import MAX_TITLE_ROWS
from dgl_slr.io.text.rows import SAMPLE_ROWS, Rows
from dgl_slr.io.text.table import TableReader

# A table that is longer than this for each column past the third is an edge list, and is not looked at.
_MAX_MATRIX_ROWS_PER_COLUMN = 10_000


def edges_of_cells(
    cells: Cells,
    options: Options,
    *,
    format: str | None = None,
    source: Column | None = None,
    target: Column | None = None,
    header: bool | None = None,
) -> Edges:
    r"""Find the graph in the cells of a file.

    Parameters
    ----------
    cells : Cells
        The whole file. It may be empty afterwards.
    options : Options
        What the user asked of the graph.
    format : str, optional
        With "edges" or "adjlist", the cells are read as that. Otherwise they must show what they are.
    source, target, header : optional
        As in `read_graph`.

    Returns
    -------
    Edges

    Examples
    --------
    >>> edges = edges_of_cells(Cells.from_text(b"from;to\nann;bob\n", None, None), Options())
    >>> edges.labels.tolist(), edges.ends.tolist()
    (['ann', 'bob'], [[0, 1]])
    """
    if format == "adjlist":
        if source is not None or target is not None:
            raise InputError("source and target name two columns, but this file is read as an adjacency list")
        return adjacency.read_adjacency_list(cells, header)
    declarations = _declarations(cells)
    if source is None and target is None and dialects.KONECT.match(declarations):
        source, target = 0, 1
    wanted = [
        name for name in (source, target, options.weight, options.time, options.relation) if isinstance(name, str)
    ]
    if source is None and options.like and header is not False:
        top = cells.rows[:MAX_TITLE_ROWS]
        ends_by_row = (known_ends(top.row(row), options.like.end_columns) for row in range(len(top)))
        ends = next(filter(None, ends_by_row), None)
        if ends:
            source, target = ends
            wanted += [source, target]
    try:
        reader = TableReader(cells, header, wanted)
    except InputError:
        if options.like is None:
            raise
        reader = TableReader(cells, header, wanted, options.like.has_id)  # A few rows leave open what its ids settle.
    if options.like and header is None and source is None and is_known_link(reader.header.names, options.like):
        reader = TableReader(cells, False, wanted, options.like.has_id)
    rows = reader.data_rows(cells.rows)
    if not len(rows):
        raise InputError("the file is empty: it has no links")
    may_be_lists = source is None and format != "edges"
    if may_be_lists and not reader.header.names and _is_adjacency_list(rows, reader):
        edges = adjacency.read_adjacency_list(cells, header)
        edges.notes.append("read each row as a node and its neighbours, as in an adjacency list")
        return edges

    if may_be_lists and not names_opposites(reader.header.names):
        _refuse_lists_in_cells(rows)
    if not reader.are_quoted_as_data(rows)[-1]:
        faults.refuse_footer(rows)
    if cells.guessed_separator and not reader.header.names:
        faults.refuse_wrong_split(rows, cells.guessed_separator)
    table = dialects.with_networkx_attributes(reader.table(rows, ends_are_given=source is not None))
    del rows
    cells.clear()
    if source is None and not named_ends(reader.header.names):
        dialects.refuse_table_of_nodes(table)
    edges = from_table(table, options, source, target)
    edges.notes += cells.notes + reader.notes
    edges.remarks += reader.tally.remarks
    return dialects.with_declarations(edges, declarations, options)


def possible_matrix(cells: Cells, must: bool) -> pd.DataFrame | None:
    """The rows as a grid of text without comments. Unless they `must` be a matrix, it is None if they cannot be one."""
    rows = cells.rows
    width = int(rows.widths[~rows.is_marked].max(initial=0))
    if not must and (not _has_matrix_shape(rows, width) or dialects.KONECT.match(_declarations(cells))):
        return None
    return comments.with_columns(rows, width, cells.separator).frame(width)


def _has_matrix_shape(rows: Rows, width: int) -> bool:
    """Whether the rows are few enough, as wide at the top as anywhere, and a rectangle or a triangle."""
    if not 0 < len(rows) <= _MAX_MATRIX_ROWS_PER_COLUMN * (width - 3) + MAX_TITLE_ROWS or not rows.can_pad_to(width):
        return False
    rows = rows[~rows.is_marked]
    if rows.widths[:MAX_TITLE_ROWS].max() < width - 1:  # The corner may be missing.
        return False
    lower_half = rows.lengths[len(rows) // 2 :]
    return np.median(lower_half) >= width - 1 or bool((np.diff(lower_half) == 1).all())


def _declarations(cells: Cells) -> str:
    """The text of the comments above the table."""
    return " ".join(comments.opening_comments(cells.rows)[:SAMPLE_ROWS].flat().to_pylist())


def _refuse_lists_in_cells(rows: Rows) -> None:
    separator = adjacency.list_separator(rows)
    if separator is not None:
        raise InputError(
            f"the file seems to mix separators, since its second column holds several ids with {separator!r} between "
            'them. For an adjacency list pass format="adjlist", and if each cell is one id, format="edges" (--format)'
        )


def _is_adjacency_list(rows: Rows, reader: TableReader) -> bool:
    verdict = adjacency.is_adjacency_list(rows)
    # What was skipped as a title would be a node in an adjacency list.
    if verdict is None or (verdict and reader.notes):
        raise InputError(
            "cannot tell whether this is an adjacency list, in which each row holds a node and all of its neighbours, "
            'or an edge list with further columns. Pass format="adjlist" or format="edges" (--format)'
        )
    return verdict
