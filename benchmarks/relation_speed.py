"""How long it takes to rank all nodes for one question, beside one pass of a query-conditioned network.

The rival has NBFNet's shape (Zhu et al., 2021): six layers of width 32 with DistMult messages, shortcuts and layer
norms, run anew for each question. Its authors fuse the messages and their aggregation into one compiled kernel, and so
does this. It is timed with their aggregation, PNA, and with the cheapest, a sum. Its weights are random, which does
not change its time. For the same reason, `slr` trains for only a few steps.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

import dgl_slr as slr
from benchmarks import common
from dgl_slr._kernels import Array, kernel
from dgl_slr._vectors import load, store, where_positive
from dgl_slr.graph.links import Links
from dgl_slr.graph.triples import with_each_node

WIDTH = 32
NUM_LAYERS = 6
_SCALED_MOMENTS = 12  # PNA takes the mean, the extremes and the deviation, each at three scales.


@kernel
def _sum_messages(start: Array, tail: Array, label: Array, states: Array, vectors: Array, sums: Array) -> None:
    """Add each node's messages to its row of `sums`."""
    for node in range(len(states)):
        running = load(sums, node * WIDTH, WIDTH)
        for arc in range(start[node], start[node + 1]):
            running += load(states, tail[arc] * WIDTH, WIDTH) * load(vectors, label[arc] * WIDTH, WIDTH)
        store(sums, node * WIDTH, running)


@kernel
def _moments(start: Array, tail: Array, label: Array, states: Array, vectors: Array, own: Array, out: Array) -> None:
    """The sum, the sum of squares, the maximum and the minimum of each node's messages and its row of `own`."""
    for node in range(len(states)):
        total = highest = lowest = load(own, node * WIDTH, WIDTH)
        squares = total * total
        for arc in range(start[node], start[node + 1]):
            message = load(states, tail[arc] * WIDTH, WIDTH) * load(vectors, label[arc] * WIDTH, WIDTH)
            total += message
            squares += message * message
            highest += where_positive(message - highest, message - highest)
            lowest = lowest - where_positive(lowest - message, lowest - message)
        for number, moment in enumerate((total, squares, highest, lowest)):
            store(out[number], node * WIDTH, moment)


class QueryConditioned(nn.Module):
    """Scores all nodes for one source and one label, from one pass over all arcs in each layer."""

    def __init__(self, links: Links, aggregation: str) -> None:
        super().__init__()
        self.aggregation = aggregation
        heads = links.ends[:, ::-1].ravel()
        order = heads.argsort()
        labels = (2 * links.relation[:, None] + np.array([0, 1])).ravel()
        degree = np.bincount(heads, minlength=links.num_nodes)
        start = np.concatenate([[0], degree.cumsum()])
        self.arcs = start, links.ends.ravel()[order].astype(np.uint32), labels[order].astype(np.uint32)
        self.count = torch.tensor(degree + 1.0).float()[:, None]
        scale = self.count.log() / self.count.log().mean()
        self.scales = torch.cat([torch.ones_like(scale), scale, 1 / scale.clamp(min=0.01)], dim=1)

        num_labels = 2 * links.num_relations
        gathered = _SCALED_MOMENTS * WIDTH if aggregation == "pna" else WIDTH
        self.queries = nn.Embedding(num_labels, WIDTH)
        self.vectors = nn.ModuleList(nn.Linear(WIDTH, num_labels * WIDTH) for _ in range(NUM_LAYERS))
        self.updates = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH + gathered, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU(inplace=True))
            for _ in range(NUM_LAYERS)
        )
        self.head = nn.Sequential(nn.Linear(2 * WIDTH, 2 * WIDTH), nn.ReLU(inplace=True), nn.Linear(2 * WIDTH, 1))

    @torch.no_grad()
    def forward(self, source: int, label: int) -> Tensor:
        query = self.queries.weight[label]
        boundary = torch.zeros(len(self.count), WIDTH)
        boundary[source] = query
        states = boundary
        for vectors, update in zip(self.vectors, self.updates, strict=True):
            gathered = self._gather(states.numpy(), vectors(query).numpy(), boundary)
            states = update(torch.cat([states, gathered], dim=1)).add_(states)
        return self.head(torch.cat([states, query.expand_as(states)], dim=1))[:, 0]

    def _gather(self, states: np.ndarray, vectors: np.ndarray, boundary: Tensor) -> Tensor:
        if self.aggregation == "sum":
            sums = boundary.clone()
            _sum_messages(*self.arcs, states, vectors, sums.numpy())
            return sums
        moments = torch.empty(4, *states.shape)
        _moments(*self.arcs, states, vectors, boundary.numpy(), moments.numpy())
        moments[:2] /= self.count
        moments[1] = (moments[1] - moments[0].square()).clamp_(min=1e-6).sqrt_()
        return (self.scales[:, :, None] * moments.transpose(0, 1).flatten(1)[:, None]).flatten(1)


def run(path: Path, num_questions: int) -> common.Row:
    source, relation, target = np.load(path)["train"].astype(np.int64).T
    table = pd.DataFrame({"source": source, "target": target, "relation": relation})
    network = slr.as_network(table, relation="relation", directed=True)
    links = network.links
    model = slr.SLR(steps=2, device="cpu", progress=False).fit(network)
    _, pass_seconds = common.timed(model.prepare)
    ids = network.labels.to_numpy()
    rivals = {name: QueryConditioned(links, name) for name in ("pna", "sum")}

    # Questions are drawn as a test set has them: from the triples, for either end.
    rows = []
    for number, triple in enumerate(np.random.default_rng(0).choice(links.triples, num_questions + 1)):
        open_end = number % 2
        pairs = ids[with_each_node(triple, open_end, np.arange(links.num_nodes))[:, :2]]
        jobs = {"slr": partial(model.predict, pairs, relation=network.relations[triple[2]])}
        for name, rival in rivals.items():
            jobs[name] = partial(rival, triple[1 - open_end], 2 * triple[2] + 1 - open_end)
        rows.append({f"{name}_ms": 1000 * common.timed(job)[1] for name, job in jobs.items()})
    means = pd.DataFrame(rows[1:]).mean()  # The first question warms up.
    speed_ups = {f"against_{name}": means[f"{name}_ms"] / means["slr_ms"] for name in rivals}
    return {"graph": path.stem, "slr_once_ms": 1000 * pass_seconds, **means, **speed_ups}


def main() -> None:
    parser = common.parser(__doc__, "relation_speed", graphs=["codex-s", "wn18rr", "fb15k237"])
    parser.add_argument("folder", type=Path, help="holds GRAPH.npz, with `train` as rows of (head, relation, tail)")
    parser.add_argument("--questions", type=int, default=40)
    options = parser.parse_args()
    common.use_threads(1)
    common.report([run(options.folder / f"{name}.npz", options.questions) for name in options.graphs], options.output)


if __name__ == "__main__":
    main()
