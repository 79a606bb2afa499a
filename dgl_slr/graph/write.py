"""Writing a table of links as CSV, Parquet or GraphML."""

from __future__ import annotations

import gzip
import io
import re
from pathlib import Path

import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr._files import PathLike, write_whole
from dgl_slr.graph.columns import FORMULA, is_number
from dgl_slr.graph.formats import format_of
from dgl_slr.graph.table import unguard


def to_csv(table: pd.DataFrame, sep: str = ",", header: bool = True) -> str:
    """CSV in which text that starts like a formula has an apostrophe in front, which the readers remove."""

    def guard(cell: object) -> object:
        risky = isinstance(cell, str) and FORMULA.match(cell) and not is_number(cell)
        return f"'{cell}" if risky else cell

    ids = {name: table[name].map(guard) for name in table if table[name].dtype.kind not in "fiub"}
    return table.assign(**ids).to_csv(index=False, lineterminator="\n", sep=sep, header=header)


def from_csv(path: Path, text: list[str]) -> pd.DataFrame:
    """The inverse of `to_csv`, for a table of our own whose `text` columns could be taken for numbers."""
    table = pd.read_csv(path, dtype=dict.fromkeys(text, object), keep_default_na=False, na_values=[""])
    return table.assign(**{name: table[name].map(unguard, na_action="ignore") for name in text})


def output_format(path: PathLike) -> str:
    """What `write_table` would write to a file of this name."""
    kind = format_of(path) or "edges"
    if kind not in ("edges", "parquet", "graphml"):
        raise InputError(f"cannot write {path}: the formats are .csv, .tsv, .parquet and .graphml")
    return kind


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write the result of `recommend`, or any table, whole or not at all. `read_graph` reads it back.

    The suffix chooses the format: .parquet, .graphml, .tsv, or else CSV. A further .gz compresses it.
    In GraphML, which needs the columns source and target, ids that two sides share become source:ID and target:ID.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"table must be a DataFrame, got {type(table).__name__}")
    kind, name, file = output_format(path), Path(path).name.lower(), io.BytesIO()
    if kind == "edges":
        file.write(to_csv(table, "\t" if name.removesuffix(".gz").endswith(".tsv") else ",").encode())
    elif kind == "parquet":
        table.astype({column: str for column in table if table[column].dtype == object}).to_parquet(file, index=False)
    else:
        import networkx as nx

        if not {"source", "target"} <= set(table):
            raise InputError(f"cannot write {path}: GraphML holds links, and this table has none")
        ids = table.astype({"source": str, "target": str})
        if table.attrs.get("reuses_ids"):
            ids = ids.assign(source="source:" + ids["source"], target="target:" + ids["target"])
        if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "".join([*ids["source"], *ids["target"]])):
            raise InputError(f"cannot write {path}: an id holds a control character, which XML forbids")
        attributes = [column for column in ids if column not in ("source", "target")] or None
        empty = nx.MultiDiGraph() if table.attrs.get("directed") else nx.MultiGraph()
        graph = nx.from_pandas_edgelist(ids.assign(_row=range(len(ids))), "source", "target", attributes, empty, "_row")
        nx.write_graphml(graph, file)
    write_whole(path, gzip.compress(file.getvalue(), mtime=0) if name.endswith(".gz") else file.getvalue())
