"""Paths between two nodes, in the form in which they are shown: with names, directions and relations."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dgl_slr.graph.network import Network
from dgl_slr.graph.vicinity import find_on_steps

_ID_SUFFIX = re.compile(r"(?<=[a-z])(Id|ID)$|[_ -](?i:id)$")


class Step(NamedTuple):
    """What joins two nodes of a route, as seen from the source.

    Attributes
    ----------
    label : str
        In a graph with relations, each link's relation and direction, such as "binds ->, <- causes".
    forward, backward : bool
        Whether a link points toward the target, and whether one points back. Neither holds in an undirected graph.
    is_link : bool
        False for two nodes that only have similar features.
    is_removed : bool
        Whether the route's effect is measured without this step.
    """

    label: str = ""
    forward: bool = False
    backward: bool = False
    is_link: bool = True
    is_removed: bool = False

    @property
    def text(self) -> str:
        """The step between two names, such as "->" or "(binds ->)"."""
        if self.label:
            return f"({self.label})"
        return f"{'<' if self.backward else ''}-{'>' if self.forward else ''}"


class Route(NamedTuple):
    """One way from the source to the target.

    Attributes
    ----------
    names : tuple of str
        The nodes between the two.
    steps : tuple of Step
        One more than there are `names`.
    text : str
        The route in words.
    effect : float or None
        How much the score drops without its removed steps.
    num_alike : int
        In a graph with relations, how many paths over the same relations it stands for. The effect is that of all.
    """

    names: tuple[str, ...]
    steps: tuple[Step, ...]
    text: str = ""
    effect: float | None = None
    num_alike: int = 1


class Reason(NamedTuple):
    """Some routes of one sort.

    Attributes
    ----------
    text : str
        What they say, as a sentence.
    routes : tuple of Route
        Those that are shown.
    effect : float or None
        How much the score drops without all of them, shown or not.
    """

    text: str
    routes: tuple[Route, ...]
    effect: float | None = None


def name_of(network: Network, node: int) -> str:
    """A node's display name or id. An id that another side or type may use too is preceded by its own, as "user 7"."""
    (name,) = network.display_names([node])
    if name != str(network.ids[node]) or not (network.reuses_ids or network.has_typed_labels):
        return name
    if network.has_typed_labels:
        return f"{network.labels[node][0]} {name}"
    side_names = network.side_names or network.end_columns or network.part_names
    return f"{_ID_SUFFIX.sub('', side_names[network.part[node]])} {name}"


def steps_along(network: Network, nodes: Sequence[int], removed: Collection[int] = ()) -> tuple[Step, ...]:
    """The steps between successive nodes. `removed` holds the ids of links.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> network = slr.as_network([("ann", "cy"), ("bob", "cy")], directed=True)
    >>> [step.text for step in steps_along(network, network.node_numbers(["ann", "cy", "bob"]))]
    ['->', '<-']
    """
    rows, ids = find_on_steps(network.links, np.array(list(pairwise(nodes))))
    return tuple(step_over(network, ids[rows == row], start, removed) for row, start in enumerate(nodes[:-1]))


def step_over(network: Network, ids: np.ndarray, start: int, removed: Collection[int] = ()) -> Step:
    """The step from the node `start` over some links that join the same two nodes."""
    links = network.links
    is_forward = links.oriented(links.ends[ids])[:, 0] == start
    labels = []
    if links.relation is not None:
        for name, points_ahead in zip(network.relations[links.relation[ids]], is_forward, strict=True):
            if not links.directed and links.side is None:
                labels.append(str(name))
            else:
                labels.append(f"{name} ->" if points_ahead else f"<- {name}")
    return Step(
        label=", ".join(sorted(labels)),
        forward=links.directed and bool(is_forward.any()),
        backward=links.directed and not is_forward.all(),
        is_link=len(ids) > 0,
        is_removed=any(link in removed for link in ids),
    )
