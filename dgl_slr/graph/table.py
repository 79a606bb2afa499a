"""Reading and writing delimited text as people save it: finding the table among titles and comments."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted, notice
from dgl_slr._files import PathLike, user_path
from dgl_slr.graph.columns import FAILED_CELLS, is_number
from dgl_slr.graph.header import find_header

_SAMPLE_LINES = 2000
_OTHER_FORMATS = {".gml", ".graphml", ".gexf", ".net", ".mat", ".mtx", ".npz", ".parquet", ".sif", ".xlsx", ".json"}
_COMMENT = re.compile(rf'^[ \t]*"?(?!{"|".join(map(re.escape, FAILED_CELLS))})[#%].*', re.MULTILINE)
_PLAIN_COMMENT = re.compile(r'^[ \t]*"?[#%]+(?:[ \t].*)?$', re.MULTILINE)
_FILLER = re.compile(r"|:?[-=_]{3,}:?")  # Nothing, or a rule under the header.
# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which an id that starts like a formula has an apostrophe in front, which `read_table` removes."""

    def guard(cell: object) -> object:
        risky = isinstance(cell, str) and _FORMULA.match(cell) and not is_number(cell)
        return f"'{cell}" if risky else cell

    ids = {name: table[name].map(guard) for name in table if table[name].dtype.kind not in "fiub"}
    return table.assign(**ids).to_csv(index=False, lineterminator="\n")


def from_csv(path: Path, text: list[str]) -> pd.DataFrame:
    """The inverse of `to_csv`, for a table of our own whose `text` columns could be taken for numbers."""
    table = pd.read_csv(path, dtype=dict.fromkeys(text, object), keep_default_na=False, na_values=[""])
    return table.assign(**{name: table[name].map(_clean, na_action="ignore") for name in text})


def read_table(
    path: PathLike,
    *,
    header: bool | None = None,
    sep: str | None = None,
    names: Sequence[str] = (),
    is_id: Callable[[str], bool] | None = None,
) -> pd.DataFrame:
    """The table in a text file, every cell as text, indexed by line number.

    Parameters
    ----------
    header, sep
        As in `read_graph`.
    names : sequence of str
        Column names that the caller expects, which mark the header.
    is_id : callable, optional
        Says whether a cell is a known node id, which marks a row as data.
    """
    if sep is not None and len(sep := sep.replace("\\t", "\t")) != 1:
        raise InputError(f"sep must be one character, got {sep!r}")
    try:
        text, comments, last_comment = _without_comments(_read_text(user_path(path)), is_id)
        separator = sep or _separator(text)
        rows = _parse(text, separator)
        if rows.empty:
            raise InputError("the file is empty: it has no links")
        above = _cells(last_comment, separator)
        start, columns = find_header(rows, above, header, names, is_id)
        table = _below_header(rows.iloc[start:], columns, separator)
        if sep is None and len(table):
            _refuse_second_separator(table, separator)
        if skipped := [line for line in comments if not columns or _cells(line.lstrip("#% \t"), separator) != columns]:
            notice(f"Skipped {counted(len(skipped), 'comment')} that could be data, such as {skipped[0][:40]!r}.")
        return table
    except (InputError, csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(f"{path}: {cause}") from None


def _read_text(path: Path) -> str:
    if (suffix := Path(path.name.lower().removesuffix(".gz")).suffix) in _OTHER_FORMATS:
        raise InputError(f"{suffix} is not a delimited edge list; export the links as CSV, or pass a loaded graph")
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read()
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8 (in Excel, as 'CSV UTF-8')") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read the file ({getattr(error, 'strerror', None) or error})") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"line {line} holds a NUL character; save the file as UTF-8 text")
    return text


def _without_comments(text: str, is_id: Callable[[str], bool] | None) -> tuple[str, list[str], str]:
    """Blank the comments, keeping line numbers. Also returns those without a space after their mark, and the
    last one above the table."""
    if text[:4].lower() == "sep=":  # Excel's hint.
        text = text[text.find("\n") :]
    if "#" not in text and "%" not in text:
        return text, [], ""
    doubtful = [line for line in _COMMENT.findall(text) if not _PLAIN_COMMENT.match(line)]
    # Where ids start with the mark too, as hashtags do, only a mark followed by a space is a comment.
    hashtags = re.search(r'^[^#%\n]*[,;|\t]"?#\w|^"?#\w[^,;|\t\n]*[,;|\t ]"?#\w', text, re.MULTILINE)
    known = is_id and any(is_id(re.split(r"[,;|\s]", line.strip())[0]) for line in doubtful[:100])
    comment, doubtful = (_PLAIN_COMMENT, []) if hashtags or known else (_COMMENT, doubtful)
    above = ["", *takewhile(comment.match, _first_lines(text, _SAMPLE_LINES))]
    return comment.sub("", text), doubtful, above[-1].lstrip("#% \t")


def _first_lines(text: str, count: int) -> list[str]:
    """The first lines that are not blank."""
    return [found[0] for found in islice(re.finditer(r"^[^\S\n]*\S.*", text, re.MULTILINE), count)]


def _refuse_second_separator(table: pd.DataFrame, sep: str) -> None:
    """If nearly every first cell looks like several, the separator that was found is not the only one."""
    cells = table.iloc[:_SAMPLE_LINES, 0]
    if cells.str.contains(r"^[\d.]+(?: +[\d.]+)+$|\S[,;\t]\S|[,;]$").mean() > 0.9:
        raise InputError(
            f"the file seems to mix separators: split at {sep!r}, line {cells.index[0]} starts with the cell "
            f"{cells.iloc[0]!r}. Name the right one with sep= (--sep)"
        )


def _separator(text: str) -> str:
    """What `csv.Sniffer` finds in the first lines, or in most runs of them where a title or ragged rows stop it."""
    lines = [re.sub(r'"[^"]*"|\{.*\}|\'', "x", line) for line in _first_lines(text, 60)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;,|")
    for size in (len(lines), 3, 1):
        votes: Counter[str] = Counter()
        for first in range(len(lines) - size + 1):
            try:
                votes[sniffer.sniff("\n".join(lines[first : first + size]), "\t;,|").delimiter] += 1
            except csv.Error:
                votes[" "] += 1
        if votes and (winner := votes.most_common(1)[0][0]) != " ":
            return winner
    return " "


def _cells(line: str, sep: str) -> list[str]:
    line = line.strip().replace("\t", " ") if sep == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=sep, skipinitialspace=True), [])]


def _clean(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _parse(text: str, sep: str) -> pd.DataFrame:
    """All rows that are not empty, padded to one width."""
    width = max((len(_cells(line, sep)) for line in _first_lines(text, _SAMPLE_LINES)), default=0)
    if width == 0:
        return pd.DataFrame()
    # A first row of full width stops pandas from guessing at an index, and makes line numbers count from 1.
    first = sep.join("x" * width)
    try:
        rows = pd.read_csv(
            io.BytesIO(f"{first}\n{text}".encode()), sep=r"\s+" if sep == " " else sep, header=None, dtype=object,
            na_filter=False, skip_blank_lines=False, skipinitialspace=True,
        ).iloc[1:]  # fmt: skip
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+)", str(error)):
            raise InputError(f"line {int(found[1]) - 1} has more fields than the rows above it") from None
        if found := re.search(r"string starting at row (\d+)", str(error)):
            raise InputError(f"a quote opened on line {found[1]} is never closed") from None
        raise
    cleaned, filled = {}, np.zeros(len(rows), bool)
    for name in rows:
        codes, cells = pd.factorize(rows[name].to_numpy())
        cells = np.array([_clean(cell) for cell in cells], object)
        cleaned[name], filled = (
            cells[codes],
            filled | np.array([not _FILLER.fullmatch(cell) for cell in cells], bool)[codes],
        )
    return pd.DataFrame(cleaned, rows.index.rename("line"), dtype=object)[filled]


def _below_header(rows: pd.DataFrame, columns: list[str], sep: str) -> pd.DataFrame:
    """Name the columns, and drop empty ones and copies of the header, which joined files have."""
    if len(rows) > 1 and re.fullmatch(r"(grand )?total:?", rows.iloc[-1, 0], re.IGNORECASE):
        raise InputError(f"line {rows.index[-1]} looks like a row of totals; remove it, or if it is a link, move it up")
    if not columns:
        rows = rows.loc[:, rows.ne("").any()] if len(rows) else rows
        return rows.set_axis(range(rows.shape[1]), axis=1)
    named = np.array(columns) != ""
    beyond = rows.iloc[:, np.flatnonzero(named)[-1] + 1 :].ne("").any(axis=1)
    if beyond.any():
        raise InputError(f"line {beyond.idxmax()} has more fields than the header; quote names that hold {sep!r}")
    rows = rows[rows.ne(columns).any(axis=1)].set_axis(columns, axis=1)
    return rows.loc[:, named | rows.ne("").any().to_numpy()]
