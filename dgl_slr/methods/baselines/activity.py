"""The heuristics that only count: popularity, and recent activity."""

from __future__ import annotations

import numpy as np

from dgl_slr._errors import positive_number
from dgl_slr.evaluation.metrics import average_precision
from dgl_slr.evaluation.negatives import NonLinks
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import cut, occurrences
from dgl_slr.predictors import storage
from dgl_slr.predictors.base import Predictor
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import Scorer

_LEAST_WEIGHT = 1e-4  # What a node without links still counts, and a pair's occurrence however old.
_OTHER_DIRECTION_WEIGHT = 0.5  # A node that has just received a link is likely to send one, and the other way round.
# With repeats, a pair's own count comes first. This much of the count that chance would give it orders the others.
_CHANCE_WEIGHT = 0.1

_VALIDATION_SHARE = 0.1
_VALIDATION_NEGATIVES = 100_000
# A half-life is the time in which the latest links came: all of them, or half, and so on. Validation chooses the
# share and not the time, since a graph may have become busier or quieter since the validation links began.
_SHARES_OF_LINKS = (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32, 1 / 64, 1 / 128)


class Popularity(Predictor):
    """A pair's score is the product of its nodes' numbers of links, each plus one.

    For one node, this lists the most popular partners. In a directed graph it counts the links from the source and
    those to the target. With repeats it counts every occurrence.

    Parameters
    ----------
    seed : int, default 0
        Scores do not depend on it. It only seeds the links that `calibrate` and `doubtful` hide.
    device : str, default "auto"
        It has no effect, since this method always runs on the CPU.
    progress : bool, default True
        Show a bar on standard error during long work.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> model = slr.make_predictor("popularity").fit([("a", "b"), ("b", "c"), ("c", "d")])
    >>> model.predict([("a", "c"), ("a", "d")])
    array([6., 4.], dtype=float32)
    """

    name = "popularity"
    uses_kind = True
    ignores = ("weights", "times")
    learns_links = False

    def _fit(self, data: Data, val: Holdout | None) -> None:
        """There is nothing to learn."""

    def _scorer(self, data: Data) -> Scorer:
        links = data.links
        sent, received = _sums_at_nodes(links, np.ones(len(links)) if links.count is None else links.count)
        return lambda pairs: (sent[pairs[:, 0]] + 1) * (received[pairs[:, 1]] + 1)


class RecentActivity(Predictor):
    """Popularity in which old links count less: half as much at the age `half_life`.

    A score is the logarithm of the product of the two nodes' decayed counts. With repeats it is that of the pair's own
    count, which halves with each half-life. The nodes' counts then add a little, so that new pairs have an order too.
    In a graph without times nothing decays.

    Parameters
    ----------
    half_life : float, optional
        In the unit of the graph's times, which for dates is seconds. By default it is chosen by how well it predicts
        the validation links, or else the latest tenth of the links.
    seed : int, default 0
        Seeds the non-links on which the half-life is chosen.
    device : str, default "auto"
        It has no effect, since this method always runs on the CPU.
    progress : bool, default True
        Show a bar on standard error during long work.

    Attributes
    ----------
    chosen_half_life : float or None
        After `fit`, the half-life in use, or None if nothing decays.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import pandas as pd
    >>> log = pd.DataFrame({"source": ["a", "a", "a", "c"], "target": ["b", "b", "b", "d"], "time": [1, 2, 3, 30]})
    >>> model = slr.make_predictor("recent-activity", half_life=7).fit(slr.as_network(log, time=True, repeats=True))
    >>> old, recent = model.predict([("a", "b"), ("c", "d")])
    >>> bool(recent > old)
    True
    """

    name = "recent-activity"
    uses_kind = True
    ignores = ("weights",)
    learns_links = False
    chosen_half_life: float | None

    def __init__(
        self, *, half_life: float | None = None, seed: int = 0, device: str = "auto", progress: bool = True
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.half_life = half_life

    def _fit(self, data: Data, val: Holdout | None) -> None:
        if self.half_life is None:
            self.chosen_half_life = _best_half_life(data.links, val, np.random.default_rng(self.seed))
        else:
            self.chosen_half_life = positive_number("half_life", self.half_life)

    def _state(self) -> storage.State:
        return {"half_life": self.chosen_half_life}

    def _restore(self, state: storage.State) -> None:
        self.chosen_half_life = state["half_life"]

    def _scorer(self, data: Data) -> Scorer:
        return _activity_scorer(data.links, self.chosen_half_life)


def _sums_at_nodes(links: Links, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sums [nodes] of `values` [links] over each node's links out and in. Without directions both are over all."""
    sent, received = (np.bincount(ends, values, minlength=links.num_nodes) for ends in links.ends.T)
    if links.directed:
        return sent, received
    return sent + received, sent + received


def _activity_scorer(links: Links, half_life: float | None) -> Scorer:
    listed = occurrences(links)
    age = np.zeros(len(listed.link))  # In half-lives.
    if half_life is not None and listed.time is not None and len(links):
        age = (listed.time.max() - listed.time) / half_life

    # At a node, a link's weight falls as a power of its age. That predicts new links better than halving it again.
    weight = (1 + (2**0.5 - 1) * age) ** -2
    sent, received = _sums_at_nodes(links, np.bincount(listed.link, weight, minlength=len(links)))
    other_direction = _OTHER_DIRECTION_WEIGHT if links.directed else 0
    as_source = sent + other_direction * received + _LEAST_WEIGHT
    as_target = received + other_direction * sent + _LEAST_WEIGHT
    if not links.kind.repeating:
        return lambda pairs: np.log(as_source[pairs[:, 0]] * as_target[pairs[:, 1]])

    # A new pair has the link id -1, which reads the spare zero at the end.
    own_count = np.bincount(listed.link, 0.5**age + _LEAST_WEIGHT, minlength=len(links) + 1)
    chance_weight = _CHANCE_WEIGHT / as_source.sum()

    def score(pairs: np.ndarray) -> np.ndarray:
        by_chance = chance_weight * as_source[pairs[:, 0]] * as_target[pairs[:, 1]]
        return np.log(own_count[links.find(pairs)] + by_chance)

    return score


def _best_half_life(links: Links, val: Holdout | None, rng: np.random.Generator) -> float | None:
    """The half-life, or None for no decay, that gives the validation links the highest average precision."""
    times = occurrences(links).time
    if times is None:
        return None
    if val is None:
        past, later = cut(links, np.quantile(times, 1 - _VALIDATION_SHARE, method="higher"))
        pos = links.ends[later]
        pos = pos[(past.degree[pos] > 0).all(axis=1)]  # Nothing can be known of a node that is still to come.
    else:
        past = links
        pos = val.pos
    if not len(pos):
        return None
    neg = _negatives(past, pos, rng)
    if not len(neg):
        return None

    def precision(share: float | None) -> float:
        score = _activity_scorer(past, _duration_of_latest(past, share))
        return average_precision(score(pos), score(neg))

    return _duration_of_latest(links, max([None, *_SHARES_OF_LINKS], key=precision))


def _duration_of_latest(links: Links, share: float | None) -> float | None:
    """How long the latest `share` of the occurrences took, and at least the last step in time. None stays None."""
    times = np.asarray(occurrences(links).time)
    ages = times.max() - times
    if share is None or not ages.any():
        return None
    return float(max(np.quantile(ages, share), ages[ages > 0].min()))


def _negatives(past: Links, pos: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pairs of known nodes that are not among `pos`: new ones, and with repeats the known pairs that stay silent."""
    new_pairs = NonLinks(past.plus(pos[past.is_new(pos)])).sample_up_to(_VALIDATION_NEGATIVES, rng)
    new_pairs = new_pairs[(past.degree[new_pairs] > 0).all(axis=1)]
    if not past.kind.repeating:
        return new_pairs
    silent = past.ends[~np.isin(past.keys(past.ends), past.keys(pos))]
    return np.concatenate([new_pairs, rng.permutation(silent)[:_VALIDATION_NEGATIVES]])
