"""GML, which igraph parses."""

from __future__ import annotations

import html
import math
import re
import warnings
from typing import Any

from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, choose_graph, on_disk, with_names
from dgl_slr.io.objects.records import EdgeRecord, from_records

# Each pattern first passes over quoted text and comments, so that nothing is found inside them.
_SKIPPED = r'"[^"]*"|^#[^\n]*'
_GRAPH_OR_BRACKET = re.compile(rf"{_SKIPPED}|(?P<graph>\bgraph\s*\[)|(?P<open>\[)|(?P<close>\])", re.MULTILINE)
_NODE_REFERENCE = re.compile(rf'{_SKIPPED}|\b(?P<key>(?:id|source|target)\s+)(?P<id>"[^"]*"|[^\s\[\]"]+)', re.MULTILINE)
_SMALL_INTEGER = re.compile(r"-?\d{1,9}")  # igraph's ids may have only 32 bits.


def read(text: str, layout: Layout, options: Options) -> Edges:
    """The edges of the file's only graph, or of the one that `sheet` numbers from 1."""
    import igraph

    numbered_text, ids = _with_integer_ids(_chosen_graph(text, layout.sheet))
    with on_disk(numbered_text.encode()) as path, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # On attributes for drawing, which igraph leaves out.
        graph = igraph.Graph.Read_GML(path)

    node_ids = [ids.get(int(number), int(number)) for number in graph.vs["id"]]
    nodes = {node: _present(vertex.attributes()) for node, vertex in zip(node_ids, graph.vs, strict=True)}
    records = []
    for edge in graph.es:
        attributes = _present(edge.attributes())
        # Gephi marks each edge of a mixed graph.
        directed = bool(attributes.pop("directed", graph.is_directed()))
        records.append(EdgeRecord(node_ids[edge.source], node_ids[edge.target], attributes, directed))
    return with_names(from_records(nodes, records, directed=graph.is_directed()), nodes)


def _chosen_graph(text: str, asked: str | None) -> str:
    """The text from the chosen graph on, with its line numbers. igraph reads a file's first graph and no other."""
    starts = []
    depth = 0
    for token in _GRAPH_OR_BRACKET.finditer(text):
        if token["graph"] and depth == 0:
            starts.append(token.start())
        if token["graph"] or token["open"]:
            depth += 1
        elif token["close"]:
            depth -= 1
    start = starts[choose_graph([None] * len(starts), asked)]
    return "\n" * text.count("\n", 0, start) + text[start:]


def _with_integer_ids(text: str) -> tuple[str, dict[int, Any]]:
    """Number ids that igraph would refuse, such as the text that Gephi writes. Also returns the id of each number."""
    if all(_SMALL_INTEGER.fullmatch(found["id"]) for found in _NODE_REFERENCE.finditer(text) if found["id"]):
        return text, {}
    numbers: dict[str, int] = {}

    def renumbered(found: re.Match[str]) -> str:
        if not found["id"]:
            return found[0]
        node = html.unescape(found["id"].strip('"'))
        return f"{found['key']}{numbers.setdefault(node, len(numbers))}"

    text = _NODE_REFERENCE.sub(renumbered, text)
    return text, dict(enumerate(numbers))


def _present(attributes: dict[str, Any]) -> dict[str, Any]:
    """The attributes without the NaN that igraph puts where one is missing, and with entities as characters."""
    return {
        name: html.unescape(value) if isinstance(value, str) else value
        for name, value in attributes.items()
        if not (isinstance(value, float) and math.isnan(value))
    }
