"""How quickly `slr` scores 100,000 random pairs, beside the floor that its operations and bytes set.

The floor adds the time of the readout's arithmetic, at the rate of a large matrix product, to that of the bytes
which a pair must read, at the rate of a sum over an array as large as the tables that they come from.
"""

from __future__ import annotations

import numpy as np
import torch

import dgl_slr as slr
from benchmarks import common
from dgl_slr.pairs.blocks.votes import NUM_MATCHES
from dgl_slr.pairs.blocks.walks import Walks
from dgl_slr.pairs.prepared import PreparedGraph

PAIRS = 100_000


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
    return {"flops": flops, "bytes": num_bytes, "floor, pairs/s": 1 / (flops / flop_rate + num_bytes / byte_rate)}


def measure(name: str) -> common.Row:
    common.use_threads(1)
    network = common.network(name)
    model = slr.SLR(steps=0, device="cpu", progress=False).fit(network)
    pairs = np.random.default_rng(0).integers(network.num_nodes, size=(PAIRS, 2))
    pairs = network.pair_labels(pairs[network.links.is_new(pairs)])
    row = {"graph": common.short_name(name), **floor(model)}
    row["one pair, ms"] = 1e3 * common.seconds(lambda: model.predict(pairs[:1]), 50)

    def rate(threads: int) -> float:
        common.use_threads(threads)
        return len(pairs) / common.seconds(lambda: model.predict(pairs), 3)

    one, two = np.median([(rate(1), rate(2)) for _ in range(11)], axis=0)  # In turn, so that both meet the same noise.
    return row | {"pairs/s on 1": one, "pairs/s on 2": two}


def main() -> None:
    options = common.parser(__doc__, "scoring", ["HPD", "ADV"]).parse_args()
    common.report([common.in_own_process(measure, name) for name in options.graphs], options.output)


if __name__ == "__main__":
    main()
