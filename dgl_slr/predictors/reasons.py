"""Putting the evidence for a pair into words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dgl_slr._errors import counted
from dgl_slr.graph.network import Network
from dgl_slr.graph.routes import Reason, Route, Step, name_of, step_over, steps_along
from dgl_slr.predictors.evidence import Clue, Group, later_links

_LATEST_LINKS = 5  # A link is called recent if fewer than this many came after it at its node.


class Narrator:
    """Words the evidence for one pair.

    Parameters
    ----------
    network : Network
        The graph.
    ends : ndarray [2]
        The numbers of the source and of the target.
    """

    def __init__(self, network: Network, ends: np.ndarray) -> None:
        self._network = network
        self._ends = ends
        self.names = (name_of(network, ends[0]), name_of(network, ends[1]))

    def reason(self, group: Group, effect: float, clues: Sequence[tuple[Clue, float]]) -> Reason:
        """A group with its effect, and those of its clues that are to be shown, each with its own."""
        routes = tuple(self._route(group, *clue_and_effect) for clue_and_effect in clues)
        return Reason(self._sentence(group), routes, effect)

    def steps(self, clue: Clue) -> tuple[Step, ...]:
        """The steps of a clue's path, from the source to the target."""
        source, target = self._ends
        if not clue.inner:
            return (step_over(self._network, clue.removed, source, clue.removed),)
        return steps_along(self._network, [source, *clue.inner, target], clue.removed)

    def _sentence(self, group: Group) -> str:
        source, target = self.names
        links = self._network.links
        nodes = counted(group.size, "node")
        is_one = group.size == 1
        if group.sort == "direct":
            if links.count is not None:
                return f"They have been linked {counted(int(links.count[group.removed].sum()), 'time')} before"
            if links.relation is not None:
                return f"They already have {counted(group.size, 'other link')}"
            return f"{target} already links to {source}"
        if group.sort == "common":
            return f"They have {counted(group.size, 'neighbour')} in common"
        if group.sort == "paths":
            return f"{counted(group.size, 'path')} of three steps {'joins' if is_one else 'join'} them"
        if group.sort == "far":
            return f"The shortest path between them has {len(group.clues[0].inner) + 1} steps"
        like = "like" if group.sort == "alike" else "with features like"
        if group.end == 0:
            return f"{source} is linked to {nodes} {like} {target}"
        return f"{nodes} {like} {source} {'is' if is_one else 'are'} linked to {target}"

    def _route(self, group: Group, clue: Clue, effect: float) -> Route:
        names = [name_of(self._network, node) for node in clue.inner]
        steps = list(self.steps(clue))
        if group.end is None:
            return Route(tuple(names), tuple(steps), self._path_text(group, clue, names, steps), effect, clue.ways)

        near = 0 if group.end == 0 else -1  # The place of the node whose link to the group's end is measured.
        notes = []
        if group.sort == "alike":
            notes.append(counted(clue.ways, "shared neighbour"))
        if self._is_recent(self._ends[group.end], clue.inner[near]):
            notes.append(f"one of the latest links of {self.names[group.end]}")
        text = names[near]
        if self._network.links.directed:
            words = [self.names[0], steps[0].text, text] if group.end == 0 else [text, steps[-1].text, self.names[1]]
            text = " ".join(words)
        if notes:
            text += f" ({'; '.join(notes)})"
        if clue.ways > 1:
            # The paths part after that node, and are shown as one.
            names[-1 - near] = counted(clue.ways, "node")
            steps = [steps[0], Step(), Step()] if group.end == 0 else [Step(), Step(), steps[-1]]
        return Route(tuple(names), tuple(steps), text, effect)

    def _path_text(self, group: Group, clue: Clue, names: list[str], steps: list[Step]) -> str:
        links = self._network.links
        if group.sort == "common" and not links.directed and links.relation is None:
            return f"{names[0]} (has {counted(links.degree[clue.inner[0]], 'link')})"
        words = [self.names[0]]
        for step, name in zip(steps, [*names, self.names[1]], strict=True):
            words += [step.text, name]
        if group.sort == "direct" and links.count is not None:
            words.append(f"({counted(int(links.count[clue.removed].sum()), 'time')})")
        if clue.ways > 1:
            words.append(f"(with {counted(clue.ways - 1, 'more such path')})")
        return " ".join(words)

    def _is_recent(self, node: int, neighbor: int) -> bool:
        links = self._network.links
        if not links.kind.timed or links.degree[node] <= 2 * _LATEST_LINKS:
            return False
        return later_links(links, node, np.array([neighbor]))[0] < _LATEST_LINKS
