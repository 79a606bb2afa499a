"""One run: fit a method on a split, score the test pairs, and time inference."""

from __future__ import annotations

import contextlib
import pickle
from typing import NamedTuple

import cloudpickle
import scipy.sparse as sp
import torch
from threadpoolctl import threadpool_limits

from dgl_slr._errors import InputError
from dgl_slr.comparison.resume import Row
from dgl_slr.comparison.timing import Stopwatch, time_inference
from dgl_slr.evaluation import Split
from dgl_slr.evaluation.evaluate import evaluate_in_full
from dgl_slr.io.convert import as_network
from dgl_slr.methods.neural import NeuralPredictor
from dgl_slr.predictors import Predictor

_WARM_UP_NODES = 60
_WARM_UP_STEPS = 2


class Job(NamedTuple):
    """All that the process of one run is given.

    Attributes
    ----------
    model : bytes
        The method and its settings, from `pickled`.
    seed : int
        The run's seed.
    device : str
        Where a neural method runs.
    split : Split
        The links to fit and to test on. Its ids are 0 to n - 1.
    features : sparse array [nodes, d] or None
        A row for each node of `split.train`.
    threads : int
        How many threads the run may use.
    num_pairs : int
        How many random pairs inference is timed on. 0 skips the timing.
    with_curve : bool
        Whether to time batches of 1 to a million pairs too.
    """

    model: bytes
    seed: int
    device: str
    split: Split
    features: sp.csr_array | None
    threads: int
    num_pairs: int
    with_curve: bool


def pickled(label: str, model: Predictor) -> bytes:
    """A model's class and settings for another process. A class from a script or a notebook travels with its code.

    These bytes go only to our own workers, and never into a file that is kept.
    """
    try:
        return cloudpickle.dumps((type(model), model.settings))
    except Exception as error:
        raise InputError(
            f"{label} cannot be sent to the process of a run ({error}); open files and the like belong in its _fit"
        ) from error


def measure(job: Job) -> Row:
    """Do a run and return its figures. It is meant for a process of its own, since it sets the number of threads."""
    torch.set_num_threads(job.threads)
    threadpool_limits(job.threads)

    method, settings = pickle.loads(job.model)
    model = method(**settings | {"seed": job.seed, "device": job.device, "progress": False})
    features = job.features if model.uses_features else None
    device = torch.device(model.device if isinstance(model, NeuralPredictor) else "cpu")
    stopwatch = Stopwatch(device)
    with contextlib.suppress(Exception):  # A user's method may need more than the tiny graph has, such as features.
        _warm_up(model, with_relations=job.split.train.links.kind.relational)

    figures: Row = {}
    figures["fit_s"] = stopwatch.seconds(lambda: model.fit(job.split.train, features, val=job.split.val))
    figures["preprocess_s"] = stopwatch.seconds(model.prepare)
    overall, of_relations, _ = evaluate_in_full(model, job.split)
    figures |= overall
    if of_relations is not None:
        figures["by_relation"] = of_relations.to_json(orient="records", double_precision=4)
    if job.num_pairs:
        figures |= time_inference(model, stopwatch, num_pairs=job.num_pairs, with_curve=job.with_curve)
    if device.type == "cuda":
        figures["peak_device_mb"] = torch.cuda.max_memory_allocated(device) / 2**20
    return figures


def _warm_up(model: Predictor, with_relations: bool) -> None:
    """Compile or load the kernels and start the device, which a user pays for once and not for each graph."""
    short_training: Row = {name: _WARM_UP_STEPS for name in ("steps", "epochs") if name in model.settings}
    ring = [(node, (node + step) % _WARM_UP_NODES) for node in range(_WARM_UP_NODES) for step in (1, 2)]
    quick_model = type(model)(**(model.settings | short_training))
    if with_relations and model.uses_relations:
        triples = [(source, target, position % 2) for position, (source, target) in enumerate(ring)]
        quick_model.fit(as_network(triples, relation=2, directed=True)).predict([(0, 1), (0, 3)], relation=0)
    else:
        quick_model.fit(ring).predict([(0, 1), (0, 3)])
