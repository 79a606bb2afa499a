"""Where the data of a table start, and what its columns are called."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.columns import is_number, named_endpoints, words

_MAX_TITLE_ROWS = 30
_SAMPLE_ROWS = 2000


def find_header(
    rows: pd.DataFrame,
    comment: list[str],
    header: bool | None,
    names: Sequence[str],
    is_id: Callable[[str], bool] | None,
) -> tuple[int, list[str]]:
    """The position of the first data row, and the column names (empty if there are none).

    A row is data if one of its ids comes again or is known. It is a heading if it names the endpoints, has
    too few cells, or puts words above numbers or codes. `comment` holds the cells of the last comment above
    the table, which may be the header. The other parameters are those of `read_table`.
    """
    sample = rows.iloc[:_SAMPLE_ROWS].to_numpy()
    body = sample[min(_MAX_TITLE_ROWS, len(sample) // 2) :]
    used = np.flatnonzero((body != "").any(axis=0))
    if len(used) < 2:
        used = np.flatnonzero((sample != "").any(axis=0))
    if len(used) < 2:
        raise InputError("found only one column; separate the two ends with a comma, tab, semicolon or spaces")
    shapes = [min((_shape(cell) for cell in body[:, column] if cell), default=0) for column in used]
    ends = rows.iloc[:, used[:2]].to_numpy()

    def comes_again(row: int) -> bool:
        if is_id:
            return any(is_id(cell) for cell in sample[row, used] if cell)
        return any(cell and (ends[row + 1 :] == cell).any() for cell in ends[row])

    columns = comment + [""] * (rows.shape[1] - len(comment))
    if header is False or len(columns) > rows.shape[1] or len(comment) <= used[-1] or not _names_ends(comment, names):
        columns = []
    doubtful: list[int] = []
    for at, cells in enumerate(sample[:_MAX_TITLE_ROWS].tolist()):
        if header is not False and _names_ends(cells, names) and not _are_ids(cells, ends[at + 1 : at + 100]):
            return at + 1, cells
        fits = all(_shape(cells[column]) >= shape for column, shape in zip(used, shapes, strict=True) if cells[column])
        complete = sum(map(bool, cells)) >= 2
        if complete and header is not None and not doubtful:
            doubtful.append(at)
        elif (fits and complete and any(shapes)) or (comes_again(at) and (fits or not any(shapes[2:]))):
            break
        elif complete and fits:
            doubtful.append(at)
        elif complete and header is None:
            columns, doubtful = cells, []
    if not doubtful:
        return at, columns
    first = doubtful[0]
    if header or (is_id and header is None and named_endpoints(sample[first])):
        return first + 1, sample[first].tolist()
    if header is False or columns or is_id or _often_alone(ends):
        return first, columns
    raise InputError(
        f"cannot tell whether line {rows.index[first]} ({', '.join(sample[first, used])}) is a header or a link. "
        "Say which with header=True or header=False (--header or --no-header on the command line)"
    )


def _shape(cell: str) -> int:
    """2 for a number, 1 for other text with a digit, 0 for the rest."""
    return 2 if is_number(cell) else int(any(map(str.isdigit, cell)))


def _names_ends(cells: Sequence[str], names: Sequence[str]) -> bool:
    wanted = [words(name) for name in names if not name.isdecimal()]
    return bool(named_endpoints(cells, strict=True)) or any(words(cell) in wanted for cell in cells)


def _are_ids(cells: Sequence[str], below: np.ndarray) -> bool:
    """Whether names like `user1, user2` are only the first of many such ids."""

    def stem(cell: str) -> str:
        return re.sub(r"(\d+|(?<![a-z])[a-z]|[A-Z])$", "#", cell)

    stems = {stem(cell) for cell in cells[:2] if stem(cell) != cell}
    return any(stem(cell) in stems for cell in below.ravel() if cell not in cells)


def _often_alone(ends: np.ndarray) -> bool:
    """Whether so many links share no node with another that a first row of new ids is nothing special."""
    codes = pd.factorize(ends.ravel())[0]
    alone = (np.bincount(codes)[codes] == 1).reshape(-1, 2).all(axis=1)
    return bool(len(alone) < 2 or alone[1:].mean() > 0.5)
