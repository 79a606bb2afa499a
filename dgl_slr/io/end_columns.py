"""Which columns of a table hold the two ends of its links."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, listing
from dgl_slr.io.columns import Column, is_number, named_column, position, words
from dgl_slr.io.names import is_value_name, named_ends, node_type, opposed_columns
from dgl_slr.io.text.rows import ENOUGH_ROWS, SAMPLE_ROWS

_SPREAD_ROWS = 50_000  # Columns are compared on this many rows, from all over the table.
_SAMPLE_COLUMNS = 10  # The columns after the supposed ends that are compared with them.
# In (head, relation, tail) the middle column has at least this many times fewer values than the others.
NODES_PER_RELATION = 4
_UNIX_TIMES = (6e8, 2.2e9)  # In seconds, from 1989 to 2039.
_LONGEST_NUMBER = 19  # Digits.
_DATE_OR_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d?:\d\d)([ T:][-+:.\d APMZ]*)?")
# What pandas and R call the column that numbers the rows, as words.
_ROW_NUMBER_NAMES: list[list[str]] = [[], ["unnamed", "0"], ["index"]]


def endpoint_columns(
    table: pd.DataFrame, source: Column | None, target: Column | None, taken: Sequence[int] = ()
) -> tuple[int, int]:
    """Find the two ends: as given, as named, or in the first two columns if nothing speaks against it.

    Parameters
    ----------
    table : DataFrame
        One link a row.
    source, target : str, int or None
        As in `read_graph`.
    taken : sequence of int, optional
        The positions of columns that are known to hold something else.

    Returns
    -------
    tuple of int
        The positions of the two columns.

    Examples
    --------
    >>> table = pd.DataFrame({"day": [1, 2], "to": ["bob", "cy"], "from": ["ann", "bob"]})
    >>> endpoint_columns(table, None, None)
    (2, 1)
    """
    if (source is None) != (target is None):
        raise InputError("give both source and target, or neither")
    if source is not None and target is not None:
        chosen = position(table, source), position(table, target)
        if chosen[0] == chosen[1]:
            raise InputError(f"source and target are the same column, {source!r}")
        return chosen
    if table.shape[1] < 2:
        raise InputError(f"an edge list needs two columns, but this one has {table.shape[1]}")

    sample = _Sample(table)
    named = [pair for pair in named_ends(table.columns.tolist()) if not sample.are_times(*pair)]
    if named and sample.give_one_graph(named) and not sample.says_where_from(*named[0]):
        return named[0]
    found = _unnamed_ends(sample, taken, may_guess=not named)
    if found is None:
        raise _doubt(sample, named)
    return found


def blank_columns(table: pd.DataFrame) -> list[int]:
    """The positions of the columns that have no name and are empty at the top, as a spreadsheet's margin is."""
    unnamed = [at for at, name in enumerate(table.columns) if name == "" or not isinstance(name, str)]
    is_blank = (table.iloc[:SAMPLE_ROWS, unnamed].to_numpy(object, na_value=None) == "").all(axis=0)
    return np.array(unnamed, int)[is_blank].tolist()


def _unnamed_ends(sample: _Sample, taken: Sequence[int], may_guess: bool) -> tuple[int, int] | None:
    names = sample.names
    blank = set(blank_columns(sample.table))
    free = [at for at in range(len(names)) if at not in blank]
    if len(free) <= 2:
        return (free[0], free[1]) if len(free) == 2 else (0, 1)

    first_two = free[:2]
    spoken_for = {*taken}
    if words(names[free[0]]) in _ROW_NUMBER_NAMES and len(sample.values(free[0])) == len(sample.rows):
        spoken_for.add(free[0])
    free = [at for at in free if at not in spoken_for and at != sample.weight_column]
    if free == first_two or (len(free) == 2 and spoken_for):
        return free[0], free[1]

    if len(free) > 3 and sample.are_times(free[0], free[1]):
        del free[:2]
    while len(free) > 2 and is_value_name(names[free[0]]):
        free.pop(0)
    if not may_guess or len(free) < 2:
        return None
    first, second, *rest = free[: 2 + _SAMPLE_COLUMNS]
    if rest and opposed_columns([names[second], names[rest[0]]]):
        return None  # As in `id, friend1, friend2, friend3`.
    if node_type(names[first]) and node_type(names[second]):
        return first, second
    if sample.is_matrix(first, second, rest) or not sample.look_like_ends(first, second, rest):
        return None
    return first, second


def _doubt(sample: _Sample, named: list[tuple[int, int]]) -> InputError:
    advice = (
        "cannot tell which columns hold the two ends of a link. Name two with --source and --target, "
        "or with source= and target= of read_graph; of a DataFrame, select two."
    )
    if len(named) > 1:
        pairs = (f"{sample.names[first]!r} and {sample.names[second]!r}" for first, second in named[:6])
        advice += f" These belong together: {'; '.join(pairs)}."
    else:
        if len(sample.names) == 3:
            advice += " If the rows are (head, relation, tail), pass relation=1 (--relation 1)."
        advice += ' For a matrix pass format="matrix", and for an adjacency list format="adjlist".'
    return InputError(f"{advice} The columns are {listing(sample.names)}")


class _Sample:
    """Rows from all over a table, and what they say about its columns."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.names = table.columns.tolist()
        self.rows = table.iloc[:: len(table) // _SPREAD_ROWS + 1]
        self.weight_column = named_column(table, "weight")

    def texts(self, column: int) -> np.ndarray:
        return np.array([str(cell) for cell in self.rows.iloc[:, column].tolist()], object)

    def values(self, column: int) -> set[str]:
        return set(self.texts(column)) - {""}

    def give_one_graph(self, pairs: list[tuple[int, int]]) -> bool:
        """Whether all pairs of columns hold the same links, as names and as accession numbers, say."""
        if len(pairs) == 1:
            return True
        graphs = {pd.factorize(np.concatenate([self.texts(at) for at in pair]))[0].tobytes() for pair in pairs}
        return len(graphs) == 1

    def says_where_from(self, source: int, target: int) -> bool:
        """Whether a column called source may name a database, as in `drug, target, source`."""
        return 0 < target < source and not self.values(source) & self.values(target)

    def are_times(self, first: int, second: int) -> bool:
        """Whether two columns say when a link starts and ends, while two others may hold its nodes."""
        others = [at for at in range(min(len(self.names), _SAMPLE_COLUMNS)) if at not in (first, second)]
        if len(others) < 2 or words(self.names[first]) == ["source"]:
            return False
        top = self.rows.iloc[:SAMPLE_ROWS]
        if all(_DATE_OR_CLOCK.fullmatch(str(cell)) for at in (first, second) for cell in top.iloc[:, at]):
            return True
        if words(self.names[first]) not in (["start"], ["begin"]):
            return False
        starts, ends = (pd.to_numeric(top.iloc[:, at], errors="coerce").astype(float) for at in (first, second))
        return bool((starts <= ends).all()) and any(self._could_be_ends(*pair) for pair in pairwise(others))

    def is_matrix(self, first: int, second: int, rest: list[int]) -> bool:
        """Whether the columns are those of a matrix, which would pass for the ends of very few links."""
        zeros = min(float(np.isin(self.texts(at), ["0", "0.0"]).mean()) for at in (first, second))
        return len(rest) > 1 and zeros > 0.25 and all(self._holds_numbers(at) for at in (second, *rest))

    def look_like_ends(self, first: int, second: int, rest: list[int]) -> bool:
        """Whether two columns look like ends, and not like a row id, an attribute or the relation of a triple."""
        if rest and self._is_relation(first, second, rest[0]):
            return False
        are_numbers = [self._holds_numbers(at) for at in (first, second)]
        if rest and not all(are_numbers) and all(map(self._holds_numbers, rest)):
            return not any(are_numbers)
        if len(rest) == 1 and self._is_measure(rest[0]) and not (self._is_measure(first) or self._is_measure(second)):
            return True
        # Two ends draw on the same ids, so they have more in common than an end has with anything else.
        shared = self._overlap(first, second)
        if shared == 0 or not rest:
            return shared > 0
        if len(self.rows) >= ENOUGH_ROWS and self._overlap(first, rest[0]) > 1.5 * shared:
            return False
        return self._overlap(second, rest[0]) <= shared

    def _could_be_ends(self, first: int, second: int) -> bool:
        are_named = node_type(self.names[first]) and node_type(self.names[second])
        return bool(are_named) or (len(self.values(first)) >= ENOUGH_ROWS and self._overlap(first, second) > 0)

    def _is_relation(self, head: int, middle: int, tail: int) -> bool:
        """Whether the middle column has one value, or numbers a few from 0 or 1 between two columns of many ids."""
        heads, relations, tails = map(self.values, (head, middle, tail))
        if len(self.rows) < ENOUGH_ROWS or NODES_PER_RELATION * len(relations) > min(len(heads), len(tails)):
            return False
        if len(relations) == 1:
            return all(cell.isdecimal() or not is_number(cell) for cell in tails)
        if not all(cell.isdecimal() and len(cell) < _LONGEST_NUMBER for cell in heads | relations | tails):
            return False
        # A time or an amount is not on the scale of the ids.
        return max(map(int, relations)) <= 2 * len(relations) and max(map(int, tails)) <= 10 * max(map(int, heads))

    def _is_measure(self, column: int) -> bool:
        """Whether a column holds fractions or Unix times, which ids seldom are."""
        numbers = pd.to_numeric(list(self.values(column)), errors="coerce")
        if not len(numbers) or not np.isfinite(numbers).all():
            return False
        return bool((numbers % 1).any() or ((_UNIX_TIMES[0] < numbers) & (numbers < _UNIX_TIMES[1])).all())

    def _holds_numbers(self, column: int) -> bool:
        return all(map(is_number, self.values(column)))

    def _overlap(self, first: int, second: int) -> float:
        ours = self.values(first)
        theirs = self.values(second)
        return len(ours & theirs) / max(len(ours | theirs), 1)
