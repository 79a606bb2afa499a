"""What a graph holds beyond plain links: directions, sides, weights, times, relations and repeats.

Code that must name, compare or pass on these properties asks `GraphKind`, and never lists them itself.

A new property takes a row of `PROPERTIES`, a field of `GraphKind` and a keyword of `Links` that stores it. `Links` then
slices, saves and describes it, and `Network.graph` puts it in `edata` if it has a value for each link.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Property(NamedTuple):
    """One thing that a graph can hold beyond plain links.

    Attributes
    ----------
    adjective : str
        The field of `GraphKind`, which also describes such a graph to the user.
    noun : str
        What the graph then holds, for messages.
    option : str
        The option of `read_graph` and `as_network` that asks for it.
    attribute : str
        The keyword and attribute of `Links` that holds it. In a graph without it, that is None or False.
    per_link : bool, default False
        Whether that attribute is an array with a value for each link.
    of_links : bool, default True
        Whether it describes the links. Sides describe the nodes, and every method keeps to them.
    """

    adjective: str
    noun: str
    option: str
    attribute: str
    per_link: bool = False
    of_links: bool = True


PROPERTIES = (
    Property("directed", noun="directions", option="directed", attribute="directed"),
    Property("bipartite", noun="sides", option="bipartite", attribute="side", of_links=False),
    Property("weighted", noun="weights", option="weight", attribute="weight", per_link=True),
    Property("timed", noun="times", option="time", attribute="time", per_link=True),
    Property("relational", noun="relations", option="relation", attribute="relation", per_link=True),
    Property("repeating", noun="repeats", option="repeats", attribute="count", per_link=True),
)

# The attributes of `Links` that have a value for each link, and so must follow when links are chosen or reordered.
LINK_ARRAYS = tuple(item.attribute for item in PROPERTIES if item.per_link)
# Those that have a value for each occurrence of a link, in a graph with repeats.
OCCURRENCE_ARRAYS = ("occurrence_time", "occurrence_weight")
# Those that have a value for each node.
NODE_ARRAYS = ("side", "node_type")


@dataclass(frozen=True)
class GraphKind:
    """Which properties a graph has. Get one from `network.links.kind`.

    Parameters
    ----------
    directed : bool, default False
        (u, v) and (v, u) are two links.
    bipartite : bool, default False
        The nodes form two sides, and every link joins one side to the other.
    weighted : bool, default False
        Each link has a weight.
    timed : bool, default False
        Each link has a time.
    relational : bool, default False
        Each link has a relation, and a pair may have a link of each.
    repeating : bool, default False
        A link can occur many times, and each occurrence is kept. A known link is then a candidate like any other.

    Examples
    --------
    >>> kind = GraphKind(directed=True, timed=True)
    >>> print(kind)
    directed, timed
    >>> kind.link_properties
    ['directions', 'times']
    """

    directed: bool = False
    bipartite: bool = False
    weighted: bool = False
    timed: bool = False
    relational: bool = False
    repeating: bool = False

    def __str__(self) -> str:
        return ", ".join(item.adjective for item in self.properties) or "undirected"

    @property
    def properties(self) -> list[Property]:
        """The rows of `PROPERTIES` that hold for this graph."""
        return [item for item in PROPERTIES if getattr(self, item.adjective)]

    @property
    def is_plain(self) -> bool:
        """Whether the graph has undirected links and nothing else."""
        return not self.properties

    @property
    def link_properties(self) -> list[str]:
        """What the links hold beyond their two ends, as nouns for a message."""
        return [item.noun for item in self.properties if item.of_links]

    @property
    def options(self) -> dict[str, bool]:
        """The options that make `read_graph` or `as_network` give a graph of this kind."""
        return {item.option: getattr(self, item.adjective) for item in PROPERTIES}
