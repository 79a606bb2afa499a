"""From a path to the edges of a graph file, or to the cells of a table."""

from __future__ import annotations

import re
from typing import NamedTuple

import pandas as pd

from dgl_slr._errors import InputError, one_of
from dgl_slr._files import PathLike, user_path
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats import archives, matrix_table, parquet, xlsx
from dgl_slr.io.formats.common import Layout
from dgl_slr.io.formats.opening import opened, read_whole, reading
from dgl_slr.io.formats.registry import FORMATS, find_format
from dgl_slr.io.objects.tables import from_table
from dgl_slr.io.text.accents import with_one_spelling
from dgl_slr.io.text.cells import Cells
from dgl_slr.io.text.decoding import decoded_blocks
from dgl_slr.io.text.edge_list import edges_of_cells, possible_matrix

_TABLE_OPTIONS = ("source", "target", "header", "sep")
# The Unicode encodings show in the bytes, but only its declaration tells an XML file's code page.
_XML_CODE_PAGE = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf)(?P<name>[\w-]+)""", re.IGNORECASE)


class _File(NamedTuple):
    """A file's content, out of any archive."""

    content: bytes
    format: str
    layout: Layout  # Without `sheet`, if that has chosen a member.
    notes: list[str]


def read_edges(path: PathLike, format: str | None, layout: Layout, options: Options) -> Edges:
    """The edges of a graph file of any format. The parameters are those of `read_graph`."""
    if format is not None:
        one_of("format", format, FORMATS)
    if user_path(path).is_dir():
        return _table_edges(read_cells(path, layout), "parquet", layout, options)

    content, found, layout, notes = _load(path, format, layout)
    read = FORMATS[found].read
    if read is not None:
        _check_table_options(found, layout)
        body = content if FORMATS[found].is_binary else _text(content, layout.encoding, notes)
        with reading(found):
            edges = read(body, layout, options)
        if edges.labels.empty:
            raise InputError("the file is empty: it has no nodes and no links")
    else:
        cells = cells_of(content, found, layout)
        del content  # The cells of a large file need the memory.
        edges = _table_edges(cells, found if found == "adjlist" else format, layout, options)
    edges.notes = notes + edges.notes
    return edges


def read_cells(path: PathLike, layout: Layout) -> Cells | pd.DataFrame:
    """The cells of a file that must be a table. Parquet, whose columns have names and types, gives a DataFrame."""
    if user_path(path).is_dir():
        return parquet.read_folder(user_path(path))
    file = _load(path, None, layout)
    return cells_of(file.content, file.format, file.layout)


def cells_of(content: bytes, format: str, layout: Layout) -> Cells | pd.DataFrame:
    """`read_cells` for content whose format `find_format` has told."""
    if format == "zip":
        content, format, layout, _ = _member(content, None, layout)
    with reading(format):
        if format == "parquet":
            return parquet.read_rows(content)
        if format == "xlsx":
            return Cells.from_sheet(xlsx.read_rows(content, layout.sheet))
        if format in ("edges", "adjlist"):
            return Cells.from_text(content, layout.sep, layout.encoding)
    raise InputError(f"a table is needed here (delimited text, xlsx or Parquet), not {format}")


def _load(path: PathLike, format: str | None, layout: Layout) -> _File:
    with opened(path) as file:
        content = read_whole(file)
    found = find_format(content, path, format)
    if found == "zip":
        return _member(content, format, layout)
    return _File(content, found, layout, notes=[])


def _member(archive: bytes, format: str | None, layout: Layout) -> _File:
    member = archives.unpack(archive, layout.sheet)
    found = find_format(member.content, member.name, format)
    if found == "zip":
        raise InputError(f"the archive holds another, {member.name!r}; unpack the outer one")
    notes = []
    if member.has_rivals and layout.sheet is None:
        notes.append(f"took {member.name!r} from the archive")
    if member.has_rivals or layout.sheet == member.name:
        layout = layout._replace(sheet=None)
    return _File(member.content, found, layout, notes)


def _text(content: bytes, encoding: str | None, notes: list[str]) -> str:
    declaration = _XML_CODE_PAGE.match(content)
    if encoding is None and declaration:
        encoding = declaration["name"].decode()
    return "".join(decoded_blocks([content], encoding, notes))


def _check_table_options(format: str, layout: Layout) -> None:
    for name in _TABLE_OPTIONS:
        if getattr(layout, name) is not None and name not in FORMATS[format].table_options:
            raise InputError(f"{name} describes a table, but this file is read as {format}")


def _table_edges(cells: Cells | pd.DataFrame, format: str | None, layout: Layout, options: Options) -> Edges:
    """The edges of a table, which holds a matrix, an adjacency list or one link a row."""
    if isinstance(cells, pd.DataFrame):
        return from_table(cells, options, layout.source, layout.target)
    if options.names_relations and format is None:
        format = "edges"
    if layout.source is None and format not in ("edges", "adjlist"):
        grid = possible_matrix(cells, must=format == "matrix")
        matrix = None if grid is None else matrix_table.from_cells(grid, options, must=format == "matrix")
        if matrix is not None:
            matrix.notes += cells.notes
            return matrix
    edges = edges_of_cells(
        cells, options, format=format, source=layout.source, target=layout.target, header=layout.header
    )
    return with_one_spelling(edges)
