"""The relation of each edge, from a column of names or from the signs of a column of numbers."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.network import RELATION
from dgl_slr.io.columns import FAILED_CELLS, named_column, words
from dgl_slr.io.values import row_name

SIGN = "sign"  # As the option `relation`, it asks for the signs of the weights, unless a column has this name.
SIGN_NAMES = ("negative", "positive")
_VAGUE_NAMES = (["type"], ["kind"])


class NodeTypes(NamedTuple):
    """The types of a heterograph's nodes.

    Attributes
    ----------
    names : tuple of str
        The name of each type.
    of_nodes : ndarray [nodes] or None
        The type of each node. None if there is only one type.
    of_relations : ndarray [relations, 2] or None
        The types of each relation's source and target. None if there is only one type.
    """

    names: tuple[str, ...] = ()
    of_nodes: np.ndarray | None = None
    of_relations: np.ndarray | None = None


def asks_for_signs(table: pd.DataFrame, relation: Any) -> bool:
    """Whether the option `relation` asks for the signs of the weights, and names no column."""
    return isinstance(relation, str) and relation == SIGN and [SIGN] not in map(words, table.columns)


def asks_to_find(table: pd.DataFrame, relation: Any) -> bool:
    """Whether the option `relation` leaves it to the source which column is meant.

    A command has no True, so the word "relation" means the same unless a column has that name.
    """
    if isinstance(relation, str) and relation == RELATION:
        return [RELATION] not in map(words, table.columns)
    return relation is True


def evident_column(table: pd.DataFrame) -> int | None:
    """The position of a column whose name can only mean relations, which "type" and "kind" cannot be said to."""
    at = named_column(table, "relation")
    return None if at is None or words(table.columns[at]) in _VAGUE_NAMES else at


def from_signs(weights: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """The relation [edges] of weights that are not 0, and the names of the two relations."""
    return (weights > 0).astype(np.int64), pd.Index(SIGN_NAMES)


def from_names(cells: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Number the relations in a column in the order of their names, so that the order of the rows does not matter.

    Returns
    -------
    relation : ndarray [rows] of int64
    names : pandas.Index [relations]
        Of a categorical column, all its categories in their own order.

    Examples
    --------
    >>> from_names(pd.Series(["treats", "causes", "treats"]))
    (array([1, 0, 1]), Index(['causes', 'treats'], dtype='object'))
    """
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = cells.cat.codes.to_numpy()
        names = cells.cat.categories.tolist()
    else:
        try:
            codes, distinct = pd.factorize(cells, sort=True)
        except TypeError as error:
            raise InputError(f"a relation must be a single name or number ({error})") from None
        names = distinct.tolist()
    is_blank = [name == "" or name in FAILED_CELLS for name in names]
    is_missing = np.append(is_blank, True).astype(bool)[codes]  # A missing value has the code -1.
    if is_missing.any():
        raise InputError(f"{row_name(cells, int(is_missing.argmax()))} has no relation in column {cells.name!r}")

    # Relations are found by their text, so 1 and "1" are one relation.
    names = [_plain_name(name) for name in names]
    number_of_code, _ = pd.factorize(np.array([str(name) for name in names], object))
    _, first_codes = np.unique(number_of_code, return_index=True)
    return number_of_code[codes].astype(np.int64), id_index(names[code] for code in first_codes)


def _plain_name(name: Any) -> Any:
    """A name that a model file can hold. Tensors and graph files give whole numbers as floats."""
    if isinstance(name, float) and name.is_integer():
        return int(name)
    return name if isinstance(name, (str, int, float)) else str(name)
