"""GraphML. networkx's reader drops nested and second graphs and refuses mixed ones, so the XML is walked here."""

from __future__ import annotations

from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from dgl_slr._errors import InputError, counted
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, choose_graph, number_or_text, parse_xml, required, with_names
from dgl_slr.io.objects.records import EdgeRecord, from_records

_NUMERIC_TYPES = ("int", "integer", "long", "float", "double")


class _Key(NamedTuple):
    """The declaration of an attribute."""

    name: str
    is_numeric: bool

    def value(self, text: str) -> Any:
        return number_or_text(text) if self.is_numeric else text


def read(text: str, layout: Layout, options: Options) -> Edges:
    """The edges of the file's only graph, or of the one that `sheet` names, with all graphs nested in it."""
    root = parse_xml(text)
    graphs = root.findall("graph")
    chosen = graphs[choose_graph([graph.get("id") for graph in graphs], layout.sheet)]
    if chosen.find(".//hyperedge") is not None:
        raise InputError("the graph has hyperedges, but a link joins two nodes")

    keys = {}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
    for element in root.iter("key"):
        key_id = required(element, "id")
        key = _Key(element.get("attr.name", key_id), is_numeric=element.get("attr.type") in _NUMERIC_TYPES)
        keys[key_id] = key
        default = element.findtext("default")
        for domain in defaults:
            if default and element.get("for", "all") in (domain, "all"):
                defaults[domain][key.name] = key.value(default)

    nodes = {required(node, "id"): defaults["node"] | _attributes(node, keys) for node in chosen.iter("node")}
    records = []
    for graph in chosen.iter("graph"):
        is_directed = graph.get("edgedefault", chosen.get("edgedefault")) == "directed"
        for edge in graph.findall("edge"):
            directed = edge.get("directed") in ("true", "1") if "directed" in edge.attrib else is_directed
            ends = required(edge, "source"), required(edge, "target")
            records.append(EdgeRecord(*ends, _attributes(edge, keys), directed))
    edges = from_records(nodes, records, directed=chosen.get("edgedefault") == "directed", defaults=defaults["edge"])
    num_nested = len(chosen.findall(".//graph"))
    if num_nested:
        edges.notes.append(f"took in the nodes and edges of {counted(num_nested, 'nested graph')}")
    return with_names(edges, nodes)


def _attributes(element: Element, keys: dict[str, _Key]) -> dict[str, Any]:
    attributes = {}
    for data in element.findall("data"):
        key_id = required(data, "key")
        key = keys.get(key_id, _Key(key_id, is_numeric=False))
        if len(data):  # yEd keeps a drawing here, with the node's label in it.
            label = data.findtext(".//NodeLabel", "").strip()
            if label:
                attributes["label"] = label
        elif data.text:
            attributes[key.name] = key.value(data.text)
    return attributes
