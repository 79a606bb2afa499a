"""Turning whatever holds a graph into a `Network`."""

from __future__ import annotations

import os
import sys
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from dgl_slr._errors import InputError, notice
from dgl_slr._files import PathLike
from dgl_slr.graph.network import Network
from dgl_slr.io import formats
from dgl_slr.io.build import build
from dgl_slr.io.columns import NUMBER, Column
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.features.rows import names_in
from dgl_slr.io.objects import arrays, matrices, records, tables, typed
from dgl_slr.io.summary import lookalike_phrases, plain_spellings
from dgl_slr.io.text.rows import matches

_PLACEHOLDERS = ["-", "?", "na", "n/a", "nan", "null", "none", "total", "all"]
_FEW_STRAY_IDS = 4  # Those of a row of units and of a footer.
_ACCEPTED = "a Network, a DGL, PyG, networkx or igraph graph, a matrix, array, DataFrame, list of pairs or path"


def read_graph(
    path: PathLike,
    *,
    source: Column | None = None,
    target: Column | None = None,
    weight: Column | bool | None = None,
    time: Column | bool | None = None,
    relation: Column | bool | None = None,
    repeats: bool | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    format: str | None = None,
    header: bool | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> Network:
    """Read a graph file. Ids in a table are the text as typed.

    Parameters
    ----------
    path : str or path
        A file, plain or packed with gzip, bz2, xz or zip, or a folder of Parquet parts. "-" is standard input.
    source, target : str or int, optional
        The endpoint columns, by name or by number from 0. Needed only where the file is ambiguous.
    weight, time : str, int or bool, optional
        The column or edge attribute to use. True is the one of that name, or a matrix's entries. By default none is
        used. `weight=False` also takes every row as a link, whatever its weight.
    relation : str, int or bool, optional
        The column or edge attribute that holds each link's relation. True is the one with such a name, or what the
        format offers. "sign" makes the signs of the weights the relations "negative" and "positive". By default only
        a heterograph's edge types are used.
    repeats : bool, optional
        Keep every occurrence of a link, with its time and weight, as for a log of messages or purchases. Known pairs
        are then suggested along with new ones. By default the rows of a pair are merged into one link.
    directed : bool, optional
        Keep (u, v) and (v, u) apart. By default only the relations of a heterograph are directed.
    bipartite : bool, optional
        Whether the two columns are two sides, even if they reuse ids. By default they are if the file or its
        header says so, or if a graph of some size has no id in both.
    format : str, optional
        edges, adjlist, matrix, xlsx, parquet, mtx, mat, npz, graphml, gexf, gml, pajek, gdf, vna, json, sif or dgl.
        By default it follows from the file's first bytes or its suffix.
    header : bool, optional
        Whether the first row of the table names the columns. Needed only where the file is ambiguous.
    sep : str, optional
        The separator, if it is not a tab, semicolon, comma, bar or spaces. It may have several characters, as "::" has.
    sheet : str, optional
        Which part to read, if the file has several: a sheet, an array, a graph or a member of a zip archive.
    encoding : str, optional
        The encoding of a text file, such as "cp1250". By default UTF-8, UTF-16 or Windows-1252, as the bytes show.
    decimal : {".", ","}, optional
        The decimal mark of weights and times. Needed only where a column leaves it open, as `1,200` does.
    dayfirst : bool, optional
        Whether 01/02/2020 is the first of February. Needed only where a column of dates leaves it open.

    Returns
    -------
    Network
        Its `summary` says what was read. If anything was merged, dropped or left unused, that is also a notice.

    Examples
    --------
    >>> from pathlib import Path
    >>> import dgl_slr as slr
    >>> _ = Path("calls.csv").write_text("from,to,minutes\\nann,bob,5\\nbob,cy,2\\n")
    >>> slr.read_graph("calls.csv", weight="minutes")
    Network(3 nodes and 2 weighted links)
    """
    options = Options(weight, time, directed, bipartite, decimal, dayfirst, relation, repeats)
    layout = formats.Layout(source, target, header, sep, sheet, encoding)
    return _read(path, format, layout, options)


def _read(path: PathLike, format: str | None, layout: formats.Layout, options: Options) -> Network:
    with formats.naming(path):
        edges = formats.read_edges(path, format, layout, options)
        edges.notes += _notes_on_lookalikes(edges.labels)
        return _announced(build(edges, options))


def as_network(
    data: Any,
    *,
    weight: Column | bool | None = None,
    time: Column | bool | None = None,
    relation: Column | bool | None = None,
    repeats: bool | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    names: pd.Series | dict[Any, str] | None = None,
) -> Network:
    """Take a graph in any accepted form, with a notice of anything that was merged, dropped or left unused.

    Parameters
    ----------
    data : Network, graph, matrix, array, tensor, DataFrame, list of pairs or path
        - A graph of DGL or PyG, a matrix [nodes, nodes] and an edge_index [2, edges] have the ids 0 to n - 1.
        - A graph of networkx has its nodes for ids, and one of igraph its names or else its numbers.
        - A DataFrame, a list and an array [edges, 2] have one link a row. In [edges, 3] the third number is a weight.
        - With `relation`, the rows of a list or an array are triples.
    weight, time, relation, repeats, directed, bipartite
        As in `read_graph`. Without them the graph is undirected and unweighted, whatever its class. Only a heterograph
        with several edge types is directed: those are its relations, and it keeps its node types.
    decimal, dayfirst
        As in `read_graph`, for weights and times that are given as text.
    names : Series or dict, optional
        Display names by id, such as `films["title"]`. Tables, explanations and pictures then show them.

    Returns
    -------
    Network
        `data` itself, if it is one and gets no names.

    Examples
    --------
    >>> import torch
    >>> import dgl_slr as slr
    >>> slr.as_network([("ann", "bob"), ("bob", "cy")]).labels.tolist()
    ['ann', 'bob', 'cy']
    >>> slr.as_network(torch.tensor([[0, 1, 2], [1, 2, 3]]), directed=True)
    Network(4 nodes and 3 directed links)
    """
    options = Options(weight, time, directed, bipartite, decimal, dayfirst, relation, repeats)
    network = _converted(data, options)
    if names is not None:
        network = copy(network)
        network.names = network.names | names_in(names, network)
    return network


def as_network_like(data: Any, like: Network, **reading: Any) -> Network:
    """Read a graph with the options and from the columns of another, except where `reading` says otherwise.

    `reading` holds options of `read_graph`. A `Network` is returned as it is.

    Examples
    --------
    >>> like = as_network(pd.DataFrame({"a": [1], "b": [2], "day": [1]}), time="day")
    >>> as_network_like(pd.DataFrame({"day": [2], "a": [2], "b": [3]}), like)
    Network(2 nodes and 1 timed link)
    """
    if isinstance(data, Network):
        return data
    layout = formats.Layout(**{name: reading.pop(name) for name in formats.Layout._fields if name in reading})
    format = reading.pop("format", None)
    options = Options(**like.options | reading, like=like)
    return _read(data, format, layout, options) if isinstance(data, (str, os.PathLike)) else _converted(data, options)


def _converted(data: Any, options: Options) -> Network:
    if isinstance(data, Network):
        if any(getattr(options, name) and not has for name, has in data.links.kind.options.items()):
            raise InputError("a Network's kind is settled when it is made; pass these options with its source")
        return data
    if isinstance(data, (str, os.PathLike)):
        return _read(data, None, formats.Layout(), options)
    return _announced(build(_edges_of(data, options), options))


def _edges_of(data: Any, options: Options) -> Edges:
    if isinstance(data, pd.DataFrame):
        return tables.from_table(data, options)
    if isinstance(data, np.ndarray):
        return arrays.from_array(data, options)
    if sp.issparse(data):
        return matrices.from_matrix(data, options)
    if _is_instance(data, "torch", "Tensor"):
        return arrays.from_tensor(data, options)
    if _is_instance(data, "networkx", "Graph"):
        return records.from_networkx(data)
    if _is_instance(data, "igraph", "Graph"):
        return records.from_igraph(data)
    if _is_instance(data, "dgl", "DGLGraph"):
        return typed.from_dgl(data, options)
    if _is_instance(data, "torch_geometric.data", "Data") or _is_instance(data, "torch_geometric.data", "HeteroData"):
        return typed.from_pyg(data, options)
    if isinstance(data, (list, tuple)) and all(isinstance(row, (list, tuple)) and len(row) == 2 for row in data):
        return tables.from_table(pd.DataFrame(list(data), columns=["source", "target"], dtype=object), options)
    if isinstance(data, (list, tuple)) and all(isinstance(row, (list, tuple)) and len(row) == 3 for row in data):
        if options.relation is None or options.relation is False:
            raise InputError(
                "the graph must be a list of pairs. For triples, name the position of the relation, as in "
                "as_network(triples, relation=1)"
            )
        return tables.from_table(pd.DataFrame(list(data), dtype=object), options)
    raise InputError(f"the graph must be {_ACCEPTED}; got {type(data).__name__}")


def _is_instance(data: Any, module: str, class_name: str) -> bool:
    """`isinstance` without a slow import: an instance can exist only if its library is loaded."""
    library = sys.modules.get(module)
    return library is not None and isinstance(data, getattr(library, class_name))


def _announced(network: Network) -> Network:
    if network.changes:
        notice(network.summary)
    return network


def _notes_on_lookalikes(labels: pd.Index) -> list[str]:
    """Ids stay as typed, so say which differ only in letter case, character width or `.0`, or look like no id."""
    if labels.inferred_type != "string":
        return []
    plain = plain_spellings(labels)
    notes = lookalike_phrases(labels, plain, "id")
    placeholders = labels[plain.isin(_PLACEHOLDERS)]
    texts = labels[~matches(pa.array(labels), NUMBER.pattern)]
    commented = texts[matches(pa.array(texts, pa.string()), r".+\s#\s.*")]
    if len(placeholders):
        notes.append(f"kept {placeholders[0]!r} as a node, though it may stand for none")
    elif len(commented):
        notes.append(f"kept {commented[0]!r} as a node, though it may end in a comment")
    elif 0 < len(texts) <= min(_FEW_STRAY_IDS, len(labels) // 10):
        notes.append(f"kept {texts[0]!r} as a node, though nearly all ids are numbers")
    return notes
