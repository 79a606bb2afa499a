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
from dgl_slr.comparison.tables import mean_and_interval

K = 20
FOLDS = 5
# Encodings, whether they enter the messages, and epochs. CSL is regular, so `hyper` has `adjoint`'s eigenvectors.
SETTINGS = [*((name, False, 40) for name in graph_task.TABLE_1), ("walks", True, 40), ("adjoint", True, 100)]


def accuracy(outputs: Tensor, labels: Tensor) -> Tensor:
    return 100 * (outputs.argmax(dim=1) == labels).float().mean()


def whitened(values: Tensor, training: Tensor) -> Tensor:
    """Return probabilities after successive steps are nearly collinear, which hides their differences."""
    variances, axes = torch.linalg.eigh(training.T.cov())
    return ((values - training.mean(dim=0)) @ axes / (variances + 1e-12).sqrt()).float()


def run(encodings: str, messages: bool, epochs: int, seed: int) -> list[common.Row]:
    graph, labels = slr.datasets.load_csl(seed)
    graph.ndata["feat"], graph.edata["feat"] = (
        torch.zeros(graph.num_nodes()).long(),
        torch.zeros(graph.num_edges()).long(),
    )
    graphs = graph_task.Graphs(graph_task.add_eigenvectors(graph, encodings, K, directed=True), labels)
    walks = slr.edge_rw_pe(graph, K).double().unflatten(0, (len(labels), -1))
    rows, ids = [], np.arange(len(labels))
    for fold in range(FOLDS):
        torch.manual_seed(seed * FOLDS + fold)
        net, tested = graph_task.GATv2(K, 10, width=32, edge_messages=messages), ids % FOLDS == fold
        if encodings == "walks":
            graphs.edges["invariant"] = whitened(walks.flatten(0, 1), walks[~tested].flatten(0, 1))
        parts = {"train": (graphs, ids[~tested]), "test": (graphs, ids[tested])}
        optimizers = [torch.optim.AdamW(net.parameters(), 0.02, fused=True)]
        history = graph_task.train(
            net, optimizers, parts, torch.nn.functional.cross_entropy, accuracy, epochs, 30, seed
        )
        rows.append({"fold": fold, **history[-1]})
    return rows


def main() -> None:
    parser = common.parser(__doc__, "csl", resumable=True)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    jobs = [
        {"encodings": name, "messages": messages, "epochs": epochs, "seed": seed}
        for seed, (name, messages, epochs) in itertools.product(range(options.seeds), SETTINGS)
    ]
    by_seed = common.resume(options.output, jobs, run, options.jobs).groupby(
        ["encodings", "messages", "seed"], sort=False
    )
    common.show(by_seed["test"].mean().groupby(level=[0, 1], sort=False).agg(mean_and_interval).reset_index())


if __name__ == "__main__":
    main()
