"""How long a fitted model takes to score pairs.

A *cold* time starts from a graph that the model has not seen, and so includes preprocessing. A *warm* time is
that of scoring fresh pairs afterwards.
"""

from __future__ import annotations

import copy
import time
from collections.abc import Callable

import numpy as np
import torch

from dgl_slr.comparison.resume import Row
from dgl_slr.graph.network import Network
from dgl_slr.predictors import Predictor

CURVE_PAIRS = (1, 10, 100, 1000, 10_000, 100_000, 1_000_000)

# A batch may take twice this long. A slower one is cut down to about this, and its time is extrapolated.
TIMING_SECONDS = 3.0
# With fewer pairs, the fixed cost of a call would distort the extrapolation.
_MIN_TIMED_PAIRS = 2000
# Every method can score this many pairs in a moment, so the search for an affordable batch starts here.
_FIRST_BATCH = 1000

# A quick call is noisy, so it is repeated until one of these is reached, and the median is taken.
_MAX_REPEATS = 5
_REPEAT_SECONDS = 0.5

Call = Callable[[], object]


class Stopwatch:
    """Times calls whose work may be queued on a device."""

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def seconds(self, call: Call) -> float:
        """How long the call takes, with the device's queue empty at both ends."""
        start = self._now()
        call()
        return self._now() - start

    def device_seconds(self, call: Call) -> float:
        """The part of the call's time during which the GPU computes or copies."""
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            self.seconds(call)
        microseconds = sum(event.self_device_time_total for event in profile.key_averages())
        return microseconds / 1e6

    def _now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter()


def time_inference(model: Predictor, stopwatch: Stopwatch, *, num_pairs: int, with_curve: bool) -> Row:
    """The timing columns of a run, for `num_pairs` random pairs. The model's node ids must be 0 to n - 1."""
    timer = _ScoringTimer(model, stopwatch)

    # Larger batches cost less for each pair, so the rate is taken from the largest that is affordable.
    largest_batch = CURVE_PAIRS[-1] if with_curve else num_pairs // 10
    seconds_by_batch, affordable_pairs = timer.growing_batches(largest_batch)

    # Where a score depends on the other pairs asked, a part of the batch says nothing about the whole.
    if num_pairs <= affordable_pairs or not model.scores_alone:
        timed_pairs = num_pairs
    else:
        timed_pairs = min(num_pairs, max(affordable_pairs // 2, _MIN_TIMED_PAIRS))
    extrapolation = num_pairs / timed_pairs

    warm_seconds = seconds_by_batch.get(timed_pairs) or timer.warm_seconds(timed_pairs)
    preprocess_seconds, first_call_seconds = timer.cold_seconds(timed_pairs)
    figures: Row = {
        "preprocess_s": preprocess_seconds,
        "cold_s": preprocess_seconds + extrapolation * first_call_seconds,
        "warm_s": extrapolation * warm_seconds,
        "pairs_per_s": timed_pairs / warm_seconds,
        "timed_pairs": timed_pairs,
    }
    if stopwatch.device.type == "cuda":
        figures["warm_device_s"] = extrapolation * timer.device_seconds(timed_pairs)
        figures["warm_host_s"] = max(figures["warm_s"] - figures["warm_device_s"], 0)
    if with_curve:
        for batch in CURVE_PAIRS:
            if batch < _FIRST_BATCH:
                seconds_by_batch[batch] = timer.warm_seconds(batch)
        figures["curve"] = " ".join(f"{batch}:{seconds:.4g}" for batch, seconds in sorted(seconds_by_batch.items()))
    return figures


class _ScoringTimer:
    """Times a model's `predict`, on fresh random pairs for each call."""

    def __init__(self, model: Predictor, stopwatch: Stopwatch) -> None:
        self.model = model
        self.stopwatch = stopwatch
        self.rng = np.random.default_rng(model.seed)

    def growing_batches(self, largest_batch: int) -> tuple[dict[int, float], int]:
        """Time batches that grow tenfold, until one reaches `largest_batch` or the next would take too long.

        Returns the seconds for each size of batch, and how many pairs a batch can have within the allowed time.
        """
        seconds_by_batch = {}
        affordable_pairs = _FIRST_BATCH
        batch = _FIRST_BATCH
        while batch // 10 < largest_batch and batch <= affordable_pairs:
            seconds_by_batch[batch] = self.warm_seconds(batch)
            affordable_pairs = int(2 * TIMING_SECONDS * batch / seconds_by_batch[batch])
            batch *= 10
        return seconds_by_batch, affordable_pairs

    def warm_seconds(self, num_pairs: int) -> float:
        times: list[float] = []
        while len(times) < _MAX_REPEATS and sum(times) < _REPEAT_SECONDS:
            times.append(self.stopwatch.seconds(self._scoring_call(self.model, num_pairs)))
        return float(np.median(times))

    def cold_seconds(self, num_pairs: int) -> tuple[float, float]:
        """The seconds to preprocess the graph as if it were new, and those of the first call after that."""
        # A copy has the weights and nothing cached, and a selection of all links has none of their derived arrays.
        unprepared = copy.copy(self.model)
        links = self.model.network.links
        new_network = Network(links[np.arange(len(links))], relations=self.model.network.relations)
        preprocess_seconds = self.stopwatch.seconds(lambda: unprepared.prepare(new_network))
        first_call_seconds = self.stopwatch.seconds(self._scoring_call(unprepared, num_pairs, graph=new_network))
        return preprocess_seconds, first_call_seconds

    def device_seconds(self, num_pairs: int) -> float:
        return self.stopwatch.device_seconds(self._scoring_call(self.model, num_pairs))

    def _scoring_call(self, model: Predictor, num_pairs: int, graph: Network | None = None) -> Call:
        """The pairs are drawn now, so that drawing them is not timed."""
        network = self.model.network
        pairs = self.rng.integers(network.num_nodes, size=(num_pairs, 2))
        relation = self.rng.choice(network.relations) if network.links.kind.relational else None
        return lambda: model.predict(pairs, relation=relation, graph=graph)
