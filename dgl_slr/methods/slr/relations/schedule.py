"""How much work a graph with relations gets by default."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dgl_slr.graph.links import Links

_STEPS_PER_ROOT = 4  # Of the number of triples.
_STEPS_RANGE = (50, 1200)
_MOST_PASSED_LINKS = 10**9  # Each step passes over the whole graph, so a very large one gets fewer steps,
_LEAST_STEPS_IF_LARGE = 200  # but no fewer than this.
_LINKS_PER_QUESTION = 256  # A step asks more questions in a larger graph, to be worth its pass.
_QUESTIONS_RANGE = (256, 4096)
_HIDDEN_SHARE = 1 / 12
# Few pairs of a sparse graph are within three steps, and longer paths are still cheap there.
_SPARSE_DEGREE = 30
_SPARSE_PATH_LENGTH = 5
_PATH_LENGTH = 3
# A step of all paths costs at most a pass over the graph, so a small graph can afford the paths through its hubs.
_SMALL_GRAPH_LINKS = 2**16
_WIDEST_FAN_IF_SMALL = 2048
_WIDEST_FAN = 64


class RelationSchedule(NamedTuple):
    """How a `RelationNet` is trained on one graph.

    Attributes
    ----------
    steps : int
        The number of updates.
    questions : int
        About how many questions each rank asks in a step. A hidden triple gives two.
    views : int
        The number of views.
    targets : int
        The most hidden triples to learn from, over all views.
    """

    steps: int
    questions: int
    views: int
    targets: int

    @classmethod
    def for_graph(cls, links: Links, steps: int | None, views: int | None, num_ranks: int = 1) -> RelationSchedule:
        """The default for a graph, with the user's `steps` and `views` if there are any."""
        num_links = len(links)
        if steps is None:
            steps = int(np.clip(_STEPS_PER_ROOT * num_links**0.5, *_STEPS_RANGE))
            steps = min(steps, max(_MOST_PASSED_LINKS // num_links, _LEAST_STEPS_IF_LARGE))
        questions = int(np.clip(num_links // _LINKS_PER_QUESTION, *_QUESTIONS_RANGE))
        # The ranks share a step's questions.
        num_batches = steps * num_ranks
        hidden_per_view = math.ceil(_HIDDEN_SHARE * num_links)
        if views is None:
            views = min(math.ceil(steps * questions / (2 * hidden_per_view)), num_batches)
        return cls(steps, math.ceil(questions / num_ranks), views, targets=views * hidden_per_view)


def path_settings(links: Links) -> dict[str, int]:
    """The keywords of `RelationNet` that say which paths are read in such a graph."""
    widest_fan = _WIDEST_FAN_IF_SMALL if len(links) <= _SMALL_GRAPH_LINKS else _WIDEST_FAN
    return {"path_length": path_length_for(links), "widest_fan": widest_fan}


def path_length_for(links: Links) -> int:
    """The longest paths that are read in such a graph."""
    degree = np.bincount(links.ends.ravel()).astype(np.float64)
    degree_at_a_link = degree @ degree / degree.sum()
    return _SPARSE_PATH_LENGTH if degree_at_a_link <= _SPARSE_DEGREE else _PATH_LENGTH
