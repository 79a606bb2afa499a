"""ZINC-12k: the paper's Table 1 with a four-layer GATv2, and our best model. Resumes if interrupted.

Prints the test MAE of the final weights, with a 95% interval over the seeds.
"""

from __future__ import annotations

import itertools

import numpy as np
import torch
from torch import Tensor

import dgl_slr as slr
from benchmarks import common, graph_task
from benchmarks.muon import Muon
from dgl_slr.comparison.tables import mean_and_interval

K = 8
WALK_STEPS = 20
ENCODINGS = {"gatv2": graph_task.TABLE_1, "gin": ("walks and resistance", "none")}
EPOCHS = {"gatv2": 18, "gin": 60}


def mean_absolute_error(outputs: Tensor, labels: Tensor) -> Tensor:
    return (outputs.squeeze(1) - labels).abs().mean()


def load(part: str, model: str, encodings: str) -> graph_task.Part:
    graph, labels = slr.datasets.load_zinc(part)
    if model == "gatv2":
        return graph_task.Graphs(graph_task.add_eigenvectors(graph, encodings, K, directed=True), labels), np.arange(
            len(labels)
        )
    if encodings != "none":
        resistance = slr.edge_resistance(graph)
        # On a lone ring, 1 / (1 - resistance) is its size.
        graph.edata["PE"] = torch.cat(
            [slr.edge_rw_pe(graph, WALK_STEPS)[:, 1:], resistance, (1.02 - resistance).log()], dim=1
        )
    return graph_task.Graphs(graph, labels, one_way=True), np.arange(len(labels))


def run(model: str, encodings: str, epochs: int, seed: int) -> list[common.Row]:
    parts = {part: load(part, model, encodings) for part in ("train", "val", "test")}
    torch.manual_seed(seed)
    net = graph_task.GATv2(K, 1) if model == "gatv2" else graph_task.GIN(0 if encodings == "none" else WALK_STEPS + 1)
    square = [parameter for parameter in net.parameters() if parameter.shape == (64, 64)]
    others = [parameter for parameter in net.parameters() if parameter.shape != (64, 64)]
    optimizers = [Muon(square, 0.01, 0.05), torch.optim.AdamW(others, 0.003, weight_decay=0.01, fused=True)]
    return graph_task.train(net, optimizers, parts, mean_absolute_error, mean_absolute_error, epochs, 64, seed, 0.15)


def main() -> None:
    parser = common.parser(__doc__, "zinc", resumable=True)
    parser.add_argument("model", choices=ENCODINGS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int)
    options = parser.parse_args()
    jobs = [
        {
            "model": options.model,
            "encodings": encodings,
            "epochs": options.epochs or EPOCHS[options.model],
            "seed": seed,
        }
        for encodings, seed in itertools.product(ENCODINGS[options.model], range(options.seeds))
    ]
    output = common.variant(options.output, options.model)
    results = common.resume(output, jobs, run, options.jobs)
    final = results.dropna(subset="test").groupby("encodings", sort=False)
    summary = {
        "test MAE": ("test", lambda values: mean_and_interval(values, 3)),
        "parameters": ("parameters", "max"),
        "CPU seconds": ("cpu_seconds", "mean"),
    }
    common.show(final.agg(**summary).reset_index())
    graph_task.plot_curves(results, output.with_suffix(".png"))


if __name__ == "__main__":
    main()
