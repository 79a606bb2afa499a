"""Adjacency lists, in which each row holds a node and then all of its neighbours."""

from __future__ import annotations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dgl_slr._errors import InputError, counted
from dgl_slr.graph.ids import id_index
from dgl_slr.io.columns import FAILED_CELLS, is_number, words
from dgl_slr.io.edges import Edges
from dgl_slr.io.names import is_node_name
from dgl_slr.io.text import comments
from dgl_slr.io.text.cells import Cells
from dgl_slr.io.text.known_ids import MAX_TITLE_ROWS, IsId, KnownIds
from dgl_slr.io.text.rows import ENOUGH_ROWS, SAMPLE_ROWS, Rows, is_among, matches
from dgl_slr.io.text.tally import Tally

_NEARLY_ALL = 0.9
_MANY_WIDTHS = 4  # An optional weight and time give an edge list at most three.
_LIST_SEPARATORS = ",;| "
_BRACKETS_AND_QUOTES = "[]{}()'\" "
_ARROW = r"[-=<>:|]+"  # As in `ann -> bob cy`.
_CUT = "\0"  # No text holds this character, so it can mark where a cell is to be split.


def read_adjacency_list(cells: Cells, header: bool | None) -> Edges:
    r"""Read rows that each hold a node and its neighbours. A row may hold a node alone.

    Parameters
    ----------
    cells : Cells
        The file.
    header : bool or None
        As in `read_graph`.

    Returns
    -------
    Edges
        An edge from the first cell of each row to each of its other cells.

    Examples
    --------
    >>> edges = read_adjacency_list(Cells.from_text(b"a b c\nb c\nd\n", None, None), None)
    >>> edges.labels.tolist(), edges.ends.tolist()
    (['a', 'b', 'c', 'd'], [[0, 1], [0, 2], [1, 2]])
    """
    tally = Tally()
    rows = _without_header(_without_comments(cells, tally), header, tally)
    if not len(rows):
        raise InputError("the file is empty: it has no links")
    texts, row_of_cell = _listed_ids(rows)
    starts_row = np.diff(row_of_cell, prepend=-1) > 0
    is_empty = pc.binary_length(texts).to_numpy() == 0
    is_broken = (is_empty & starts_row) | is_among(texts, FAILED_CELLS) | matches(texts, r"(?s).*\n.*|\{.*")
    if is_broken.any():
        cell = int(is_broken.argmax())
        raise InputError(f"line {rows.lines[row_of_cell[cell]]} has {texts[cell].as_py()[:40]!r} in place of a node")
    notes = list(cells.notes)
    is_padding = is_among(texts, ["NA", "-1"])  # What short rows are filled with.
    if is_padding.any() and not is_padding[starts_row].any():
        padding = texts[int(is_padding.argmax())].as_py()
        notes.append(f"took {counted(int(is_padding.sum()), 'cell')} with {padding} as empty")
        is_empty |= is_padding

    encoded = texts.filter(~is_empty).dictionary_encode()
    nodes = encoded.indices.to_numpy().astype(np.int64)
    row_of_cell = row_of_cell[~is_empty]
    starts_row = starts_row[~is_empty]
    ends = np.stack([nodes[starts_row][row_of_cell], nodes], axis=1)[~starts_row]
    table = pd.DataFrame(index=pd.Index(rows.lines[row_of_cell[~starts_row]], name="line"))
    labels = id_index(encoded.dictionary.to_numpy(zero_copy_only=False))
    return Edges(ends, labels, table, directed=True, notes=notes + tally.notes, remarks=tally.remarks)


def _listed_ids(rows: Rows) -> tuple[pa.Array, np.ndarray]:
    """The ids in all rows, in reading order, and the row of each. An id is empty where a cell holds none."""
    texts = rows.flat()
    row_of_cell = np.repeat(np.arange(len(rows)), rows.widths)
    place = np.arange(len(texts)) - np.repeat(np.cumsum(rows.widths) - rows.widths, rows.widths)
    if _has_colons(rows, texts.filter(place > 0)):
        texts = pc.if_else(place == 0, pc.replace_substring(texts, ":", _CUT, max_replacements=1), texts)
    elif _has_filler(rows):
        texts = pc.if_else(place == 1, "", texts)
    separator = list_separator(rows)
    if separator is not None:
        lists = pc.replace_substring(pc.utf8_trim(texts, _BRACKETS_AND_QUOTES), separator, _CUT)
        lists = pc.replace_substring_regex(lists, f"['\"]?{_CUT} *['\"]?", _CUT)
        texts = pc.if_else(place == 1, lists, texts)
    pieces = pc.split_pattern(texts, _CUT)
    return pc.utf8_trim_whitespace(pieces.flatten()), np.repeat(row_of_cell, pieces.value_lengths().to_numpy())


def _has_colons(rows: Rows, later_cells: pa.Array) -> bool:
    """Whether a colon follows each row's node, as in `ann: bob cy`, and is not part of its id, as in `GO:1 GO:2`."""
    first = rows.column(0)
    if not matches(first, "[^:]+:.*").all() or matches(later_cells, ".*:.*").any():
        return False
    return len(pc.list_element(pc.split_pattern(first, ":"), 0).unique()) >= _NEARLY_ALL * len(rows)


def _has_filler(rows: Rows) -> bool:
    """Whether the second cell of every row is an arrow, or the number of neighbours that follow it."""
    second = rows.column(1)
    if matches(second, f"{_ARROW}|").all():
        return True
    counts = pa.array(rows.widths - 2).cast(second.type)
    return len(rows) >= ENOUGH_ROWS and len(counts.unique()) > 1 and second.equals(counts)


def list_separator(rows: Rows) -> str | None:
    """What separates the neighbours, if most rows list several in their second and last cell.

    Examples
    --------
    >>> list_separator(Rows.from_lists([["ann", "bob;cy"], ["bob", "cy;ann"], ["cy", "ann"]], [1, 2, 3]))
    ';'
    """
    sample = rows[:SAMPLE_ROWS]
    if sample.widths.max() != 2:
        return None
    nodes = set(sample.column(0).to_pylist())
    cells = [cell for cell in sample.column(1).to_pylist() if cell]
    for separator in _LIST_SEPARATORS:
        lists = [cell.split(separator) for cell in cells if separator in cell and cell not in nodes]
        if len(lists) < max(len(cells) / 3, 2):
            continue
        pieces = [piece.strip(_BRACKETS_AND_QUOTES) for pieces in lists for piece in pieces]
        # A name has spaces and perhaps a comma, but its parts are no ids, and it seldom has many commas.
        are_ids = np.mean([piece in nodes for piece in pieces]) > 0.5 or all(map(is_number, pieces))
        has_many_lengths = separator != " " and len(set(map(len, lists))) >= _MANY_WIDTHS
        if are_ids or (has_many_lengths and len(nodes) >= _NEARLY_ALL * len(sample)):
            return separator
    return None


def is_adjacency_list(rows: Rows, is_id: IsId | None = None) -> bool | None:
    """Whether the data rows of a table without a header are an adjacency list, or None if they may be.

    Such a list gives each node one row, its rows differ in length, and its later cells are ids too.
    `is_id` says whether a cell is the id of a node, where the graph is known.
    """
    sample = rows[:SAMPLE_ROWS]
    long_rows = sample[sample.widths > 2]
    if not len(long_rows):
        return False
    num_widths = len(np.unique(sample.widths))
    has_a_row_each = len(sample.column(0).unique()) >= _NEARLY_ALL * len(sample)
    if not has_a_row_each and num_widths < _MANY_WIDTHS:
        return False
    third = long_rows.column(2)
    ids = KnownIds(rows, is_id)
    holds_ids = all(ids.occur(column).mean() >= _NEARLY_ALL for column in (third, _last_cells(long_rows)))
    # Small whole weights are ids too, but far fewer different ones.
    is_varied = 2 * len(third.unique()) >= len(long_rows.column(1).unique())

    if num_widths >= _MANY_WIDTHS:
        if has_a_row_each and holds_ids and is_varied:
            return True
        return None if has_a_row_each or holds_ids else False
    is_enough = num_widths > 1 or len(sample) >= ENOUGH_ROWS
    # The leaves of a tree are listed once, so none is a known id. But its later cells have rows as often as its second.
    second_share, third_share = (is_among(cells, rows.column(0)).mean() for cells in (long_rows.column(1), third))
    is_like_second = third_share >= _NEARLY_ALL * second_share > 0
    return None if (holds_ids or is_like_second) and is_varied and is_enough else False


def _last_cells(rows: Rows) -> pa.Array:
    return rows.cells.take(rows.starts + rows.widths - 1)


def _without_comments(cells: Cells, tally: Tally) -> Rows:
    """A marked row is a comment, unless its first cell is another row's neighbour."""
    rows = cells.rows
    if not rows.is_marked.any():
        return rows
    marked = rows[rows.is_marked]
    all_cells = rows.flat()
    is_neighbor = np.diff(np.repeat(rows.lines, rows.widths), prepend=-1) == 0
    first = marked.column(0)
    is_data = is_among(first, all_cells.filter(is_neighbor))
    is_data &= ~matches(first, comments.MARKS_ALONE)
    # Where some ids start with a mark, so may those of nodes that nobody lists.
    could_be_data = ~is_data & matches(first, comments.HASHTAG)
    if is_data.any():
        is_data |= could_be_data
    else:
        tally.add("skipped {} that could be data", "comment", marked.lines[could_be_data])
    tally.add("skipped {}", "comment", marked.lines[~is_data & ~could_be_data], is_routine=True)
    return comments.keep_marked(rows, is_data)


def _without_header(rows: Rows, header: bool | None, tally: Tally) -> Rows:
    """Without the rows at the top that are words above numbers, or a first row such as `id,friend1,friend2`."""
    if header is False or len(rows) < 2:
        return rows
    owners = rows[:SAMPLE_ROWS].column(0).to_pylist()
    num_above = next((row for row, cell in enumerate(owners) if is_number(cell.removesuffix(":"))), 0)
    are_numbers = all(is_number(cell.removesuffix(":")) for cell in owners[num_above:])
    if not are_numbers or num_above > min(MAX_TITLE_ROWS, len(owners) // 2):
        num_above = int(_names_columns(rows.row(0)))
    is_neighbor_too = num_above and is_among(rows[num_above:].flat(), owners[:num_above]).any()
    if header:
        num_above = max(num_above, 1)
    elif is_neighbor_too:
        return rows
    tally.add("took {} as the header", "line", rows.lines[:num_above], is_routine=bool(header))
    return rows[num_above:]


def _names_columns(cells: list[str]) -> bool:
    """Whether the first cell is a word for a node, or the others are one word with the numbers from 1."""
    first, *others = map(words, cells)
    if not others or not others[0]:
        return False
    is_counted = others == [[*others[0][:-1], str(number)] for number in range(1, len(others) + 1)]
    is_plain_word = not any(word.isdecimal() for word in first)
    return is_plain_word and (is_node_name(cells[0]) or (is_counted and len(others) > 1))
