"""What speaks for each of a table's first rows being a title, the header or a link."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from dgl_slr.io.columns import FAILED_CELLS, MISSING_CELLS, NUMBER, is_number, words
from dgl_slr.io.names import is_node_name, names_opposites, opposed_columns
from dgl_slr.io.text.known_ids import MAX_TITLE_ROWS, SAMPLE_COLUMNS, IsId, KnownIds
from dgl_slr.io.text.rows import ENOUGH_ROWS, SAMPLE_ROWS, Rows, matches

_DATE = r"\d+[-/:]\d[-/:.+\d TZ]*"


class Evidence:
    """Questions about the first rows of a table. Each method takes the position of a row.

    Parameters
    ----------
    rows : Rows
        The table with its titles and header, but without comments.
    is_id : callable or None
        Says whether a cell is the id of a node, where the graph is known.

    Examples
    --------
    >>> rows = Rows.from_lists([["mentor", "pupil"], ["1", "2"], ["2", "3"]], lines=[1, 2, 3])
    >>> evidence = Evidence(rows, is_id=None)
    >>> evidence.is_unlike_data(0), evidence.is_link(1)
    (True, True)
    """

    def __init__(self, rows: Rows, is_id: IsId | None) -> None:
        self.rows = rows
        self.ids = KnownIds(rows, is_id)
        self.top = range(min(len(rows), MAX_TITLE_ROWS))
        sample = rows[:SAMPLE_ROWS]
        self._sample = sample.grid(int(np.clip(sample.widths.max(), 2, SAMPLE_COLUMNS)))
        self._ends = self._sample[:, self.ids.columns]
        self._first_body_row = len(sample) - len(self.ids.body)

    def describe(self, row: int) -> str:
        """The row's line number and first cells, for a message."""
        cells = [cell[:40] for cell in self.rows.row(row) if cell]
        return f"line {self.rows.lines[row]} ({', '.join(cells[:6])})"

    def known_ends(self, row: int) -> list[str]:
        """Those of the row's two ends that are nodes of the graph, or come again in another link."""
        return self._ends[row, self._is_known[row]].tolist()

    def is_title(self, row: int) -> bool:
        """Whether the row has one cell, or more cells than any row of the table, and nothing marks it as a link."""
        if set(FAILED_CELLS) & set(self._ends[row]):
            return False
        if np.count_nonzero(self._sample[row] != "") < 2:
            # A lone number is a count. A lone id is a link that lacks an end.
            return all(is_number(cell) and self.rows.lengths[row] == 1 for cell in self.known_ends(row))
        is_too_wide = self.rows.widths[row] > self.rows[row + 1 : SAMPLE_ROWS].lengths.max(initial=0) > 1
        return bool(is_too_wide) and all(map(is_number, self.known_ends(row))) and not self._has_only_codes(row)

    def is_link(self, row: int) -> bool:
        """Whether the row is plainly data: it has a known id, or two ids with digits."""
        if set(FAILED_CELLS) & set(self._ends[row]):
            return True
        known = self.known_ends(row)
        if self._is_above_numbers(row) and len(self.ids.body) >= ENOUGH_ROWS:
            # A title such as `Figure 1` has a known number by chance.
            return len(known) == 2 or not all(map(is_number, known))
        first, second = self._ends[row]
        if known or first == second != "":
            return True
        if self._is_above_numbers(row) or self._numbers_columns(row):
            return False
        if opposed_columns([first, second]):
            return self._has_siblings(row, [first])
        return self._has_only_codes(row)

    def names_ends(self, row: int, wanted: Sequence[str]) -> bool:
        """Whether the row names the two ends of a link, or a column that the user asked for."""
        cells = self.rows.row(row)
        if has_wanted_name(cells, wanted) or names_opposites(cells) or self._heads_row_names(row):
            return True
        # `node1,node2` and `BRCA1,BRCA2` are alike, so the rows below must tell. Single letters are as likely ids.
        numbered = [cells[first] for first, _ in opposed_columns(cells) if len(cells[first]) > 1]
        if not numbered and not all(map(is_node_name, self._ends[row])):
            return False
        if self.known_ends(row) or any(map(self.is_link, range(row))) or self._has_siblings(row, numbered):
            return False
        if not numbered or any(map(is_node_name, numbered)):
            return True
        return not self._looks_like_ids(row, numbered)

    def is_unlike_data(self, row: int) -> bool:
        """Whether the row has no known id, and is written otherwise than the rows below, as words above numbers are."""
        if self.known_ends(row):
            return False
        if self._is_above_numbers(row):
            return True
        below = self._ends_below(row)
        if self._numbers_columns(row):
            return not any(map(is_number, below.ravel()))
        # Some codes have no digit, as the gene EGFR among TP53 and MDM2, but they are written in capitals too.
        are_words = [not _has_digit(cell) and not cell.isupper() for cell in self._ends[row]]
        are_codes = [len(column) > 0 and all(map(_has_digit, column)) for column in below.T]
        if np.logical_and(are_words, are_codes).any():
            return True
        return all(are_words) and len(below) >= ENOUGH_ROWS and not self._looks_like_ids(row, self._ends[row])

    def gives_size(self, row: int) -> bool | None:
        """Whether the row holds the numbers of nodes and links, in either order, or None if it may."""
        cells = self.rows.row(row)
        num_rows = len(self.rows) - row - 1
        if num_rows < 2 or len(cells) not in (2, 3) or not all(cell.isdecimal() and len(cell) < 12 for cell in cells):
            return False
        numbers = list(map(int, cells))
        # A list may hold each link in both directions.
        link_counts = [at for at, number in enumerate(numbers) if num_rows in (number, 2 * number)]
        if link_counts in ([], [0]) and self._may_give_old_size(row, *numbers[:2]):
            return None
        if not link_counts:
            return False
        num_nodes = numbers[1] if link_counts == [0] else numbers[0]
        num_ids, highest = self._ids_below(row)
        is_exact = num_nodes in (num_ids, highest, highest + 1)
        # Some nodes may have no link, but only in the usual order is that likelier than chance.
        if num_nodes < num_ids or not (is_exact or link_counts[-1] == len(numbers) - 1):
            return False
        # Two equal counts are as likely a self-loop, but a matrix gives its rows, its columns and then its entries.
        could_be_link = len(self.known_ends(row)) == 2 and not numbers[0] == numbers[1] != numbers[-1]
        return True if is_exact and not could_be_link else None

    def late_header(self) -> int | None:
        """A row below the top that names the two ends, with words that are no ids."""
        lower = self.rows[MAX_TITLE_ROWS:SAMPLE_ROWS]
        may_name_ends = matches(lower.column(self.ids.columns[0]), r"(?i)source|target|from|src")
        for position in np.flatnonzero(may_name_ends)[:1]:
            row = MAX_TITLE_ROWS + int(position)
            if names_opposites(self.rows.row(row)) and not self.ids.occur(pa.array(self._ends[row]), times=2).any():
                return row
        return None

    def are_lone_links_usual(self) -> bool:
        """Whether so many links share no node with another that a first row of new ids is nothing special."""
        codes = pa.concat_arrays(self.ids.ends).dictionary_encode().indices.to_numpy()
        is_lone = (np.bincount(codes)[codes] == 1).reshape(2, -1).all(axis=0)
        return bool(len(is_lone) < 2 or is_lone[1:].mean() > 0.5)

    @cached_property
    def _is_known(self) -> np.ndarray:
        ends = self._ends[self.top]
        return self.ids.occur(pa.array(ends.ravel()), times=2).reshape(ends.shape)

    @cached_property
    def _is_number(self) -> np.ndarray:
        """For each cell of the sample, whether it is a number or a date."""
        cells = pa.array(self._sample.ravel(), pa.large_string())
        return matches(cells, f"{NUMBER.pattern}|{_DATE}").reshape(self._sample.shape)

    def _ids_below(self, row: int) -> tuple[int, float]:
        """How many ids all later rows have, and the highest number among them."""
        ids = pa.concat_arrays([column[row + 1 :] for column in self.ids.ends]).unique()
        return len(ids), pd.to_numeric(ids.to_pandas(), errors="coerce").max()

    def _may_give_old_size(self, row: int, num_nodes: int, num_links: int) -> bool:
        """Whether the row counts the nodes, and then has a number that is too large for an id but fits no count."""
        top_ids = pd.to_numeric(self._ends_below(row).ravel(), errors="coerce")
        if len(self.rows) < ENOUGH_ROWS or not top_ids.max(initial=0) <= num_nodes < num_links - 1:
            return False
        num_ids, highest = self._ids_below(row)
        return highest <= num_nodes <= num_ids

    def _ends_below(self, row: int) -> np.ndarray:
        """The ends of the next rows, without copies of this one."""
        below = self._ends[row + 1 :]
        return below[(below != self._ends[row]).any(axis=1)]

    def _has_siblings(self, row: int, cells: list[str]) -> bool:
        """Whether an id further down differs from one of these cells only by its number or letter."""
        return not set(map(_stem, cells)).isdisjoint(map(_stem, set(self._ends_below(row).ravel())))

    def _looks_like_ids(self, row: int, cells: Iterable[str]) -> bool:
        """Whether an id further down has the same classes of character as one of these cells."""
        return not set(map(_pattern, cells)).isdisjoint(map(_pattern, set(self._ends_below(row).ravel())))

    def _has_only_codes(self, row: int) -> bool:
        return all(map(_has_digit, self._ends[row]))

    def _numbers_columns(self, row: int) -> bool:
        """Whether the row is 0, 1 and so on, which pandas writes above unnamed columns."""
        cells = self.rows.row(row)
        return row == 0 and len(self.rows) > 2 and cells == list(map(str, range(len(cells))))

    def _heads_row_names(self, row: int) -> bool:
        """Whether the row is that of `_numbers_columns`, after the empty name of a filled column."""
        first, *others = self.rows.row(row)
        is_counting = len(others) > 1 and others == list(map(str, range(len(others))))
        return row == 0 and not first and is_counting and self.ids.columns[0] == 0

    def _is_above_numbers(self, row: int) -> bool:
        """Whether the row has a word in a column that otherwise holds only numbers or dates."""
        cells = self._sample[row]
        is_word = ~self._is_number[row] & np.array([cell.lower() not in MISSING_CELLS for cell in cells])
        body = self._sample[self._first_body_row :]
        is_other_row = (body != cells).any(axis=1)
        are_numbers = self._is_number[self._first_body_row :][is_other_row]
        are_empty = body[is_other_row] == ""
        return bool((is_word & are_numbers.any(axis=0) & (are_numbers | are_empty).all(axis=0)).any())


def has_wanted_name(cells: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether a row of several cells holds one of the column names that the user gave."""
    names = [words(name) for name in wanted if not name.isdecimal()]
    return bool(names) and sum(map(bool, cells)) > 1 and any(cell and words(cell) in names for cell in cells)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _stem(cell: str) -> tuple[str, ...]:
    """What `user1` has in common with `user37`, and `Team A` with `Team F`, but not with `user` or `Team`."""
    *first, last = words(cell) or [""]
    if first and len(last) == 1:
        last = "#"
    return tuple("#" if word.isdecimal() else word for word in (*first, last))


def _pattern(cell: str) -> frozenset[str]:
    """The classes of character in a cell: `BRCA1` and `TP53` have capitals and digits, and `team1` has not."""
    return frozenset(map(unicodedata.category, cell) if len(cell) > 1 else ["single"])
