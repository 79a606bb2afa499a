"""Writing a table of links as CSV, Parquet or GraphML."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr._files import PathLike, replacing
from dgl_slr.graph.ids import SIDES
from dgl_slr.io.columns import FORMULA, is_number
from dgl_slr.io.formats.registry import format_by_name, suffix_of
from dgl_slr.io.text.apostrophes import unguard
from dgl_slr.io.text.faults import RULE, words_of_footer

_GZIP_LEVEL = 6  # That of the gzip command. Python's default is far slower for little gain.
_FORBIDDEN_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
# pandas cannot be asked to quote one cell, but it quotes any that holds a line end. Unicode keeps U+FFFF out of text.
_FORCES_QUOTES = "\uffff\n"


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write the result of `recommend`, or any table, whole or not at all. `read_graph` reads its links back.

    Parameters
    ----------
    table : DataFrame
        Its index is not written. If its columns have no names, the first two are called source and target.
        GraphML needs those two, and there ids that two sides share become source:ID and target:ID.
    path : str or path
        The suffix chooses the format: .parquet, .graphml, .tsv, or else CSV in UTF-8. A further .gz, .bz2 or .xz
        compresses it. A read-only file is not replaced.

    Examples
    --------
    >>> import pandas as pd
    >>> import dgl_slr as slr
    >>> slr.write_table(pd.DataFrame([("ann", "bob"), ("bob", "cy")]), "links.csv")
    >>> slr.read_graph("links.csv").labels.tolist()
    ['ann', 'bob', 'cy']
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"table must be a DataFrame, got {type(table).__name__}")
    write_parts([_with_named_columns(table)], path)


def _with_named_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The table with text for column names. A header of `0,1` would read back as a link."""
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in table.columns]
    if table.columns.tolist()[:2] == [0, 1] and not set(SIDES) & set(names):
        names[:2] = SIDES
    return table.set_axis(names, axis=1)


def output_format(path: PathLike) -> str:
    """What `write_table` would write to a file of this name: "edges", "parquet" or "graphml"."""
    format = format_by_name(path) or "edges"
    if format not in ("edges", "parquet", "graphml"):
        raise InputError(f"cannot write {path}: the formats are .csv, .tsv, .parquet and .graphml")
    return format


def write_parts(parts: Iterable[pd.DataFrame], path: PathLike) -> int:
    """`write_table` for a table that comes in parts, which only GraphML must hold at once. Returns its length."""
    format = output_format(path)
    with replacing(path) as plain_file, _compressing(plain_file, path) as file:
        if format == "parquet":
            return _write_parquet(parts, file, path)
        if format == "graphml":
            return _write_graphml(pd.concat(parts), file, path)
        return write_csv(parts, file, sep="\t" if suffix_of(path) == "tsv" else ",")


def _compressing(file: BinaryIO, path: PathLike) -> AbstractContextManager[Any]:
    suffix = Path(path).suffix.lower()
    if suffix == ".gz":  # Without a name and a time, equal tables give equal files.
        return gzip.GzipFile(filename="", mode="wb", compresslevel=_GZIP_LEVEL, fileobj=file, mtime=0)
    if suffix == ".bz2":
        return bz2.open(file, "wb")
    if suffix == ".xz":
        return lzma.open(file, "wb")
    return nullcontext(file)


def write_csv(parts: Iterable[pd.DataFrame], file: IO[bytes], sep: str = ",") -> int:
    """Write the parts of a table to an open file, under one header. Returns the number of rows."""
    num_rows = 0
    for number, part in enumerate(parts):
        file.write(to_csv(part, sep, header=number == 0, rows_before=num_rows).encode())
        num_rows += len(part)
    return num_rows


def to_csv(table: pd.DataFrame, sep: str = ",", header: bool = True, rows_before: int = 0) -> str:
    """CSV that the readers give back as it was, and in which a spreadsheet runs nothing.

    Text that starts like a formula has an apostrophe in front, which the readers remove. A row that could pass for
    a copy of the header, a rule or a footer starts with a quote. `rows_before` counts the rows of earlier parts.

    Examples
    --------
    >>> print(to_csv(pd.DataFrame({"source": ["=1+1"], "target": ["-5"]})))
    source,target
    '=1+1,-5
    """
    guarded = table.copy(deep=False)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "fiubmM":
            guarded.isetitem(position, _guarded(table.iloc[:, position]))
    guarded.columns = _guarded(pd.Series(table.columns, dtype=object))
    doubtful_rows = _doubtful_rows(table, rows_before)
    if len(doubtful_rows):
        first_cells = guarded.iloc[:, 0].astype(object)
        first_cells.iloc[doubtful_rows] = [f"{_FORCES_QUOTES}{cell}" for cell in first_cells.iloc[doubtful_rows]]
        guarded.isetitem(0, first_cells)
    return guarded.to_csv(index=False, lineterminator="\n", sep=sep, header=header).replace(_FORCES_QUOTES, "")


def _doubtful_rows(table: pd.DataFrame, rows_before: int) -> np.ndarray:
    """The positions of the rows that a reader might not take for links."""
    if table.empty or table.shape[1] < 2:
        return np.zeros(0, int)
    is_doubtful = np.ones(len(table), bool)
    for position, name in enumerate(table.columns[:2]):
        is_doubtful &= table.iloc[:, position].isin([name]).to_numpy()
    if re.fullmatch(RULE, str(table.iloc[0, 0])):
        is_doubtful[0] = True
    if words_of_footer(str(table.iloc[-1, 0]), str(table.iloc[-1, 1]), num_above=rows_before + len(table) - 1):
        is_doubtful[-1] = True
    return np.flatnonzero(is_doubtful)


def _guarded(column: pd.Series) -> pd.Series:
    text = column.map(str, na_action="ignore").astype("string[pyarrow]")
    rows = np.flatnonzero(text.str.match(FORMULA.pattern, na=False))
    text.iloc[rows] = [cell if is_number(cell) else f"'{cell}" for cell in text.iloc[rows]]
    return text.str.replace("\r", f"\r{_FORCES_QUOTES}")  # Unquoted, this would end the row.


def from_csv(path: Path, text: list[str]) -> pd.DataFrame:
    """The inverse of `to_csv`, for a table of our own whose `text` columns could be taken for numbers."""
    table = pd.read_csv(path, dtype=dict.fromkeys(text, object), keep_default_na=False, na_values=[""])
    return table.assign(**{name: table[name].map(unguard, na_action="ignore") for name in text})


def _require_distinct_names(table: pd.DataFrame, path: PathLike) -> None:
    if table.columns.has_duplicates:
        raise InputError(
            f"cannot write {path}: two columns are called {table.columns[table.columns.duplicated()][0]!r}"
        )


def _write_parquet(parts: Iterable[pd.DataFrame], file: BinaryIO, path: PathLike) -> int:
    import pyarrow as pa
    import pyarrow.parquet as pq

    num_rows = 0
    writer = None
    with ExitStack() as stack:
        for part in parts:
            _require_distinct_names(part, path)
            # A Parquet column has one type, and ids of mixed types have only their text in common.
            as_text = {column: str for column in part if part[column].dtype == object}
            table = pa.Table.from_pandas(part.astype(as_text), preserve_index=False)
            if writer is None:
                writer = stack.enter_context(pq.ParquetWriter(file, table.schema))
            writer.write_table(table)
            num_rows += len(part)
    return num_rows


def _write_graphml(table: pd.DataFrame, file: BinaryIO, path: PathLike) -> int:
    import networkx as nx

    _require_distinct_names(table, path)
    if not set(SIDES) <= set(table):
        raise InputError(f"cannot write {path}: GraphML holds links, and this table has none")
    links = table.astype(dict.fromkeys(SIDES, str))
    if table.attrs.get("reuses_ids"):
        links = links.assign(**{side: f"{side}:" + links[side] for side in SIDES})
    if _FORBIDDEN_IN_XML.search("".join([*links["source"], *links["target"]])):
        raise InputError(f"cannot write {path}: an id holds a control character, which XML forbids")
    graph = nx.from_pandas_edgelist(
        links.assign(_row=range(len(links))),
        edge_attr=[column for column in links if column not in SIDES] or None,
        create_using=nx.MultiDiGraph if table.attrs.get("directed") else nx.MultiGraph,
        edge_key="_row",
    )
    nx.write_graphml(graph, file)
    return len(table)
