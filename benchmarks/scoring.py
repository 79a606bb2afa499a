"""Warm milliseconds for 100,000 pairs: `slr` on one thread and on two, beside `ncn`, `buddy` and its floor.

Random pairs are uniform non-links. Near pairs are non-links with a common neighbour, which is what `recommend` mostly
scores. Fits are cut short, since scoring takes as long with any weights.

The floor adds the time of the readout's arithmetic, at the rate of a large matrix product, to that of the bytes
which a pair must read, at the rate of a sum over an array as large as the tables that they come from.
"""

from __future__ import annotations

import numpy as np
import torch

import dgl_slr as slr
from benchmarks import common
from dgl_slr.methods.registry import parse_method
from dgl_slr.pairs.blocks.votes import NUM_MATCHES
from dgl_slr.pairs.blocks.walks import Walks
from dgl_slr.pairs.prepared import PreparedGraph

PAIRS = 100_000
RIVALS = {"ncn": "ncn:steps=2:embeddings=false", "buddy": "buddy:steps=2"}
ROUNDS = 7


def floor(model: slr.SLR) -> common.Row:
    links = model.network.links
    readout = model.net.readout
    settings = model.net.settings
    weights_per_pair = [readout.products.weight, *readout.head.parameters()]
    flops = 2 * sum(weight.numel() for weight in weights_per_pair if weight.dim() == 2)
    # Pairs are grouped by their first node, so only the second one's rows count: its walk's nodes, neighbours,
    # matches, eigenvectors and states. Of the walks' values, only the shared ones are read, which is left out.
    walk_entries = len(Walks(PreparedGraph(links, settings=settings)).table.codes) / links.num_nodes
    state_entries = 2 * readout.products.out_features + readout.factor.out_features
    num_bytes = 4 * (walk_entries + links.degree.mean() + NUM_MATCHES + settings.num_vectors + state_entries)

    square = torch.rand(1024, 1024)
    flop_rate = 2 * 1024**3 / common.seconds(lambda: square @ square)
    table = torch.rand(int(num_bytes * links.num_nodes / 4))
    byte_rate = 4 * len(table) / common.seconds(table.sum)
    return {"flops": flops, "bytes": num_bytes, "floor, ms": 1e3 * PAIRS * (flops / flop_rate + num_bytes / byte_rate)}


def measure(name: str) -> list[common.Row]:
    common.use_threads(1)
    network = common.network(name)
    model = slr.SLR(steps=0, device="cpu", progress=False).fit(network)
    jobs = {"slr, ms": (model, 1), "slr on two threads, ms": (model, 2)}
    for rival, method in RIVALS.items():
        jobs[f"{rival}, ms"] = (parse_method(method, device="cpu", progress=False).fit(network), 1)
    lowest = floor(model)

    rows = []
    for sort, hops in (("random", None), ("near", 2)):
        pairs = slr.sample_negatives(network, PAIRS, hops=hops)
        # The jobs take turns, so that all meet the same noise.
        rounds = [[milliseconds(*job, pairs) for job in jobs.values()] for _ in range(ROUNDS)]
        times = dict(zip(jobs, np.median(rounds, axis=0), strict=True))
        times["gain of two threads"] = times["slr, ms"] / times["slr on two threads, ms"]
        times["one pair, ms"] = milliseconds(model, 1, pairs[:1], repeats=50)
        rows.append({"graph": common.short_name(name), "pairs": sort, **times, **lowest})
    return rows


def milliseconds(model: slr.Predictor, threads: int, pairs: np.ndarray, repeats: int = 1) -> float:
    common.use_threads(threads)
    return 1e3 * common.seconds(lambda: model.predict(pairs), repeats)


def main() -> None:
    options = common.parser(__doc__, "scoring", ["HPD", "ADV"]).parse_args()
    common.report([row for name in options.graphs for row in common.in_own_process(measure, name)], options.output)


if __name__ == "__main__":
    main()
