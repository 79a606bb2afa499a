"""CSL: the paper's Table 1 with a four-layer GATv2, and edge encodings that also enter the messages. Resumes.

Five stratified folds for each seed. Prints test accuracy with a 95% interval over the seeds.
"""

from __future__ import annotations

import itertools

import numpy as np
import torch
from torch import Tensor

import dgl_slr as slr
from benchmarks import common, graph_task

K = 20
FOLDS = 5


def accuracy(outputs: Tensor, labels: Tensor) -> Tensor:
    return 100 * (outputs.argmax(dim=1) == labels).float().mean()


def run(encodings: str, messages: bool, epochs: int, seed: int) -> list[common.Row]:
    graph, labels = slr.datasets.load_csl(seed)
    graph.ndata["feat"], graph.edata["feat"] = (
        torch.zeros(graph.num_nodes()).long(),
        torch.zeros(graph.num_edges()).long(),
    )
    if encodings == "walks":
        walks = slr.edge_rw_pe(graph, K)
        graph.edata["invariant"] = (walks - walks.mean(dim=0)) / walks.std(dim=0).clamp(min=1e-4)
    graphs = graph_task.Graphs(graph_task.add_eigenvectors(graph, encodings, K, directed=True), labels)
    rows, ids = [], np.arange(len(labels))
    for fold in range(FOLDS):
        torch.manual_seed(seed * FOLDS + fold)
        net, tested = graph_task.GATv2(K, 10, width=32, edge_messages=messages), ids % FOLDS == fold
        parts = {"train": (graphs, ids[~tested]), "test": (graphs, ids[tested])}
        optimizers = [torch.optim.AdamW(net.parameters(), 0.01, fused=True)]
        history = graph_task.train(
            net, optimizers, parts, torch.nn.functional.cross_entropy, accuracy, epochs, 10, seed
        )
        rows.append({"fold": fold, **history[-1]})
    return rows


def main() -> None:
    parser = common.parser(__doc__, "csl", resumable=True)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=40)
    options = parser.parse_args()
    settings = [(name, False) for name in graph_task.TABLE_1] + [(name, True) for name in ("adjoint", "hyper", "walks")]
    jobs = [
        {"encodings": name, "messages": messages, "epochs": options.epochs, "seed": seed}
        for seed, (name, messages) in itertools.product(range(options.seeds), settings)
    ]
    by_seed = common.resume(options.output, jobs, run, options.jobs).groupby(
        ["encodings", "messages", "seed"], sort=False
    )
    common.show(by_seed["test"].mean().groupby(level=[0, 1], sort=False).agg(common.mean_and_interval).reset_index())


if __name__ == "__main__":
    main()
