"""What a single cell is, and how a column is found by its name or number."""

from __future__ import annotations

import re
import unicodedata

import pandas as pd

from dgl_slr._errors import InputError, listing

Column = str | int

# What a spreadsheet leaves where a formula failed.
FAILED_CELLS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!")

# How a missing value is written, in lower case. As an id, each of these is a name like any other.
MISSING_CELLS = ("", "-", "?", ".", "na", "n/a", "nan", "null", "none", *map(str.lower, FAILED_CELLS))

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. It may drop leading spaces.
FORMULA = re.compile("'*[\\s\u00a0]*[=+\\-@\t\r]")

NUMBER = re.compile("[+-]?(\\d[\\d., \u00a0]*|[.,]\\d+)([eE][+-]?\\d+)?")

_USUAL_NAMES = {
    "weight": ("weight", "weights", "edge weight", "link weight", "w"),
    "time": ("time", "timestamp", "time stamp", "date", "datetime", "year"),
    "relation": (
        "relation", "relations", "relationship", "relation type", "relation id", "rel", "predicate", "type",
        "edge type", "link type", "etype", "kind", "interaction", "interaction type", "metaedge", "sign",
    ),
}  # fmt: skip


def is_number(cell: object) -> bool:
    """Whether a cell looks like a number, with any decimal mark and any marks between thousands.

    Examples
    --------
    >>> is_number("1.200,5"), is_number("P53")
    (True, False)
    """
    return bool(NUMBER.fullmatch(str(cell)))


def words(name: object) -> list[str]:
    """The lower-case words and numbers in a column's name.

    Examples
    --------
    >>> words("FromNodeId"), words("node_1")
    (['from', 'node', 'id'], ['node', '1'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", str(name)))
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def named_column(table: pd.DataFrame, role: str) -> int | None:
    """The position of the column called "weight", "time" or "relation", or else of the first with such a name.

    Examples
    --------
    >>> named_column(pd.DataFrame(columns=["from", "to", "Date"]), "time")
    2
    """
    names = [" ".join(words(name)) for name in table.columns]
    found = [at for at, name in enumerate(names) if name in _USUAL_NAMES[role]]
    return min(found, key=lambda at: names[at] != role, default=None)


def position(table: pd.DataFrame, column: Column) -> int:
    """The position of a column that is given by its name, in any letter case, or by its number from 0.

    Examples
    --------
    >>> table = pd.DataFrame(columns=["User ID", "film"])
    >>> position(table, "user_id"), position(table, "1")
    (0, 1)
    """
    names = table.columns.tolist()
    found = [at for at, name in enumerate(names) if name == column]
    if not found:
        found = [at for at, name in enumerate(names) if words(name) == words(column)]
    if len(found) == 1:
        return found[0]
    if not found and str(column).isdecimal() and int(column) < len(names):
        return int(column)
    if not names:
        raise InputError(f"there is no column or attribute {column!r}: the links have none")
    problem = "more than one column is called" if found else "there is no column"
    raise InputError(f"{problem} {column!r}. The columns are {listing(names)}, or their numbers from 0")
