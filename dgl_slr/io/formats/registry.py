"""The formats that are read, those that are only recognised, and how to tell which one a file has."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from dgl_slr._errors import InputError
from dgl_slr._files import PathLike
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats import dgl_bin, gdf, gexf, gml, graphml, matlab, mtx, node_link, npz, pajek, sif, vna
from dgl_slr.io.formats.common import Layout
from dgl_slr.io.formats.opening import COMPRESSED_SUFFIXES

_HEAD_BYTES = 4096  # Enough for the comments that stand before a signature.
_ZIP = rb"PK\x03\x04"
_FIRST_MEMBER = _ZIP + rb".{26}"  # The name of an archive's first member follows.
_NUMPY = rb"\x93NUMPY|" + _FIRST_MEMBER + rb"\w+\.npy"  # An array, or an archive of them.
_METIS_COUNTS = re.compile(rb"(%[^\n]*\n)* *(?P<nodes>\d{1,12})[ \t]+(?P<links>\d{1,12})([ \t][\d \t]*)?\r?\n")


class Format(NamedTuple):
    """A format that is read.

    Attributes
    ----------
    suffixes : tuple of str
        What its files are called.
    signature : bytes or None
        A regular expression for how they start. It overrules the suffix, and serves standard input.
    read : callable or None
        Takes the content, the `Layout` and the `Options`. Tables have none, since `read.py` takes them through cells.
    table_options : tuple of str
        Which of source, target, header and sep `read` understands.
    is_binary : bool
        Whether `read` takes the content as bytes. Otherwise it takes text, in which a line feed ends each line.
    """

    suffixes: tuple[str, ...] = ()
    signature: bytes | None = None
    read: Callable[[Any, Layout, Options], Edges] | None = None
    table_options: tuple[str, ...] = ()
    is_binary: bool = False


class Unread(NamedTuple):
    """A format that is recognised only to say how to convert it. The first two fields are as in `Format`."""

    suffixes: tuple[str, ...]
    signature: bytes | None
    advice: str


FORMATS = {
    "edges": Format(),
    "adjlist": Format(("adjlist",)),
    "matrix": Format(),
    "xlsx": Format(("xlsx", "xlsm"), _FIRST_MEMBER + rb"(\[Content|docProps|xl/|_rels)"),
    "parquet": Format(("parquet", "pq"), rb"PAR1"),
    "mtx": Format(("mtx", "mm"), rb"%+MatrixMarket", mtx.read),
    "mat": Format(("mat",), rb"MATLAB 5\.0 MAT-file", matlab.read, ("source", "target"), is_binary=True),
    "npz": Format(("npz", "npy"), _NUMPY, npz.read, ("source", "target"), is_binary=True),
    "graphml": Format(("graphml",), rb"\s*<(.*<)?graphml[\s>]", graphml.read),
    "gexf": Format(("gexf",), rb"\s*<(.*<)?gexf[\s>]", gexf.read),
    "gml": Format(("gml",), rb"\s*((Creator|Version|#)[^\n]*\n\s*)*graph\s*\[", gml.read),
    "pajek": Format(("net", "paj", "pajek"), rb"\s*(%[^\n]*\n\s*)*\*(?i:network|vertices)\s", pajek.read),
    "gdf": Format(("gdf",), rb"\s*(?i:nodedef)>", gdf.read),
    "vna": Format(("vna",), rb"\s*\*(?i:(node|tie) (data|properties))", vna.read),
    "json": Format(("json", "cyjs"), rb'\s*(\[\s*)?\{\s*"', node_link.read),
    "sif": Format(("sif",), None, sif.read, ("header",)),
    "dgl": Format(("bin", "dgl"), None, dgl_bin.read, is_binary=True),
}

UNREAD = {
    "Graphviz DOT": Unread(
        ("dot", "gv"),
        rb'\s*((//|#)[^\n]*\n\s*|/\*[^*]*\*/\s*)*(?i:(strict\s+)?(di)?graph)(\s+(\w+|"[^"]*"))?\s*\{',
        "Convert it with Graphviz's `gv2gml in.dot > out.gml`",
    ),
    "METIS": Unread(
        ("metis",),
        None,
        "Convert it to an edge list with NetworKit's readGraph and writeGraph. Without weights, it is enough to drop "
        'the line of counts, put its number before each node\'s line, and pass format="adjlist"',
    ),
    "UCINET": Unread(
        ("dl", "##h", "##d"),
        rb"\s*(?i:dl[\s,]+(n[rcm]?|format)\s*=)",
        "Export it from UCINET or Gephi as Pajek (.net), or pass igraph.Graph.Read_DL(path) to as_network",
    ),
    "DIMACS": Unread(
        ("col", "clq", "dimacs"),
        rb"(c( [^\n]*)?\r?\n)*p (edge|col|sp|max|min) +\d+ +\d+",
        "Keep the lines that start with e or a, and pass source=1 and target=2",
    ),
    "LGL": Unread(("lgl",), None, "Pass igraph.Graph.Read_Lgl(path) to as_network"),
    "Trivial Graph Format": Unread(("tgf",), None, "Save the lines below the # as an edge list"),
    "MATLAB 7.3": Unread((), rb"MATLAB 7\.3 MAT-file", "In MATLAB, save it again with save('out.mat', 'A', '-v7')"),
    "HDF5": Unread(("h5", "hdf5"), rb"\x89HDF", "Open it with h5py, and pass the array to as_network"),
    "Gephi project": Unread(("gephi",), None, "In Gephi, choose File > Export > Graph file, and GEXF"),
    "Cytoscape": Unread(("cys", "xgmml"), None, "In Cytoscape, export the network as GraphML"),
    "Excel 97 and OpenDocument": Unread(("xls", "ods"), rb"\xd0\xcf\x11\xe0", "Save the sheet as .xlsx or CSV"),
    "R data": Unread(("rds", "rdata", "rda"), None, "In R, write the links with write.csv"),
    "Pickle": Unread(("pkl", "pickle", "gpickle", "pt", "pth"), None, "Load it yourself, and pass it to as_network"),
    "Tar, 7z, RAR and Zstandard": Unread(("tar", "tgz", "7z", "rar", "zst"), rb".{257}ustar(\0| +\0)", "Unpack it"),
    "Model": Unread(("slr",), None, "Open it with dgl_slr.load, or give the graph that it was fitted on"),
    "JSON Lines": Unread(("jsonl", "ndjson"), None, "Pass pandas.read_json(path, lines=True) to as_network"),
    "XML, HTML and PDF": Unread(("xml", "html", "pdf"), None, "Save the links as CSV, one a row"),
}
_RECOGNISED: dict[str, Format | Unread] = {**FORMATS, **UNREAD}


def suffix_of(path: PathLike) -> str:
    """The suffix in lower case and without its dot, or the one before it if it only tells of compression.

    Examples
    --------
    >>> suffix_of("Links.CSV.gz")
    'csv'
    """
    name = Path(Path(path).name.lower())
    if name.suffix in COMPRESSED_SUFFIXES:
        name = Path(name.stem)
    return name.suffix.removeprefix(".")


def format_by_name(path: PathLike) -> str | None:
    """The key of `FORMATS` or `UNREAD` that a file's name stands for, "zip", or None."""
    suffix = suffix_of(path)
    if suffix == "zip":
        return "zip"
    return next((name for name, format in _RECOGNISED.items() if suffix in format.suffixes), None)


def find_format(content: bytes, path: PathLike, format: str | None = None) -> str:
    """Tell a file's format: as given, as the file starts, as it is named, or else "edges".

    Parameters
    ----------
    content : bytes
        The uncompressed file, or its first block.
    path : str or path
        Its name.
    format : str, optional
        The user's choice. That of a zip archive describes its member, and "matrix" any table or array.

    Returns
    -------
    str
        A key of `FORMATS`, or "zip". A format of `UNREAD` is an error that says how to convert it.

    Examples
    --------
    >>> find_format(b"*Vertices 3", "-")
    'pajek'
    """
    by_name = format_by_name(path)
    found = _format_by_content(content) or by_name or "edges"
    if found == "zip" and by_name is not None:
        found = by_name  # Many formats are zip archives inside.
    if found == "edges" and _is_metis(content, is_named_so=suffix_of(path) == "graph"):
        found = "METIS"
    if found != "zip" and format not in (None, "matrix"):
        return str(format)
    if found in UNREAD:
        raise InputError(f"{found} files are not read. {UNREAD[found].advice}")
    return found


def _format_by_content(content: bytes) -> str | None:
    head = content[:_HEAD_BYTES].removeprefix(codecs.BOM_UTF8)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "ignore").encode()
    for name, format in _RECOGNISED.items():
        if format.signature and re.match(format.signature, head, re.DOTALL):
            return name
    return "zip" if re.match(_ZIP, head) else None


def _is_metis(content: bytes, is_named_so: bool) -> bool:
    """Whether the first line counts the lines below it. Unless the file is called .graph, it must count the ids too."""
    counts = _METIS_COUNTS.match(content, 0, _HEAD_BYTES)
    if counts is None:
        return False
    num_nodes = int(counts["nodes"])
    num_links = int(counts["links"])
    if not is_named_so and abs(content.count(b"\n", counts.end()) - num_nodes) > 1:
        return False
    lines = [line for line in content[counts.end() :].splitlines() if not line.startswith(b"%")]
    lengths = [len(line.split()) for line in lines]
    num_filled = sum(map(bool, lengths))  # A node without links has an empty line.
    # The rows of an edge list may add up so by chance, but they hardly differ in length.
    counts_ids = sum(lengths) == 2 * num_links and len(set(lengths) - {0}) > 2
    return num_filled <= num_nodes <= len(lines) and (is_named_so or counts_ids)
