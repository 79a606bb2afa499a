"""GEXF, Gephi's own format. networkx's reader refuses mixed graphs and some dates, so the XML is walked here."""

from __future__ import annotations

from typing import Any
from xml.etree.ElementTree import Element

from dgl_slr._errors import counted
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, choose_graph, number_or_text, parse_xml, required, with_names
from dgl_slr.io.objects.records import EdgeRecord, from_records

_NUMERIC_TYPES = ("integer", "long", "short", "byte", "float", "double", "bigdecimal", "biginteger")
_START_ATTRIBUTES = ("start", "startopen", "timestamp")


def read(text: str, layout: Layout, options: Options) -> Edges:
    """The edges of the file's only graph, or of the one that `sheet` numbers from 1, with all nested nodes.

    In a dynamic graph an edge's `start` is its first appearance, which `time=True` uses. An attribute that changes
    over time has its first value.
    """
    graphs = parse_xml(text).findall("graph")
    graph = graphs[choose_graph([None] * len(graphs), layout.sheet)]

    node_attributes = _Declarations(graph, "node")
    nodes = {}
    for node in graph.iter("node"):
        nodes[required(node, "id")] = {"label": node.get("label")} | node_attributes.values_of(node)

    edge_attributes = _Declarations(graph, "edge")
    default_type = graph.get("defaultedgetype", "undirected")
    records = []
    for edge in graph.iter("edge"):
        attributes = _built_in_attributes(edge) | edge_attributes.values_of(edge)
        if options.time is True and "start" in attributes:
            attributes.setdefault("time", attributes["start"])
        source = required(edge, "source")
        target = required(edge, "target")
        edge_type = edge.get("type", default_type)
        records.append(EdgeRecord(source, target, attributes, directed=edge_type != "undirected"))
        if edge_type == "mutual":
            records.append(EdgeRecord(target, source, attributes, directed=True))

    edges = from_records(nodes, records, directed=default_type != "undirected")
    num_nested = len(graph.findall(".//node/nodes"))
    if num_nested:
        edges.notes.append(f"took in the nodes and edges of {counted(num_nested, 'nested graph')}")
    return with_names(edges, nodes)


def _built_in_attributes(edge: Element) -> dict[str, Any]:
    """What an edge can carry without a declaration."""
    attributes: dict[str, Any] = {name: edge.get(name) for name in ("label", "kind", "end") if name in edge.attrib}
    if "weight" in edge.attrib:
        attributes["weight"] = number_or_text(edge.attrib["weight"])
    for holder in (edge, *edge.iter("spell")):
        for name in _START_ATTRIBUTES:
            if name in holder.attrib:
                attributes.setdefault("start", number_or_text(holder.attrib[name]))
    return attributes


class _Declarations:
    """The attributes that a graph declares for its nodes or for its edges."""

    def __init__(self, graph: Element, domain: str) -> None:
        self.titles: dict[str, str] = {}
        self.numeric = {"weight"}
        self.defaults: dict[str, Any] = {}
        for attribute in graph.findall(f"attributes[@class='{domain}']/attribute"):
            key = required(attribute, "id")
            self.titles[key] = "weight" if key == "weight" else attribute.get("title", key)
            if attribute.get("type") in _NUMERIC_TYPES:
                self.numeric.add(key)
            default = attribute.findtext("default")
            if default:
                self.defaults[self.titles[key]] = self._value(key, default)

    def values_of(self, element: Element) -> dict[str, Any]:
        """The declared attributes of one node or edge, by their titles."""
        values: dict[str, Any] = {}
        for item in element.findall("attvalues/attvalue"):
            key = item.get("for") or required(item, "id")  # GEXF 1.0 called it id.
            values.setdefault(self.titles.get(key, key), self._value(key, required(item, "value")))
        return {name: value for name, value in self.defaults.items() if name not in element.attrib} | values

    def _value(self, key: str, text: str) -> Any:
        return number_or_text(text) if key in self.numeric else text
