"""ZINC-12k: the paper's Table 1 with a four-layer GATv2, and our GIN in two sizes. Resumes if interrupted.

Prints the test MAE of the final weights, with a 95% interval over the seeds.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor

import dgl_slr as slr
from benchmarks import common, graph_models, graph_task
from benchmarks.graph_batches import Graphs
from benchmarks.muon import Muon
from dgl_slr._device import choose_device
from dgl_slr.comparison.tables import mean_and_interval

K = 8  # The number of eigenvectors.
WALK_STEPS = 20
ENCODINGS = {
    "gatv2": graph_models.TABLE_1,
    "gin": ("walks and resistance", "none"),
    "large-gin": ("walks and resistance",),
}
EPOCHS = {"gatv2": 100, "gin": 60, "large-gin": 120}
LARGE_WIDTH = 128
LARGE_DEPTH = 9  # With this width, that gives about 500,000 parameters.


def mean_absolute_error(outputs: Tensor, labels: Tensor) -> Tensor:
    return (outputs.squeeze(1) - labels).abs().mean()


def walks_and_resistance(graph: Any) -> Tensor:
    """An edge encoding [edges, WALK_STEPS + 1]."""
    return_probabilities = slr.edge_rw_pe(graph, WALK_STEPS)[:, 1:]  # No walk returns after one step.
    resistance = slr.edge_resistance(graph)
    # On a lone ring, 1 / (1 - resistance) is its size. The 0.02 keeps this finite on a bridge.
    log_inverse_ring_size = (1.02 - resistance).log()
    return torch.cat([return_probabilities, resistance, log_inverse_ring_size], dim=1)


def load(part: str, model: str, encodings: str, device: torch.device) -> graph_task.Part:
    graph, labels = slr.datasets.load_zinc(part)
    if model == "gatv2":
        graph_models.add_eigenvectors(graph, encodings, K)
    elif encodings != "none":
        graph.edata["PE"] = walks_and_resistance(graph)
    graphs = Graphs(graph, labels, one_way=model != "gatv2", device=device)
    return graph_task.Part(graphs, ids=np.arange(len(labels)))


def optimizers_for(net: torch.nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the square hidden matrices, and AdamW for everything else."""
    square_shape = (net.atom.embedding_dim, net.atom.embedding_dim)
    square = [parameter for parameter in net.parameters() if parameter.shape == square_shape]
    others = [parameter for parameter in net.parameters() if parameter.shape != square_shape]
    return [
        Muon(square, lr=0.01, weight_decay=0.05),
        torch.optim.AdamW(others, lr=0.003, weight_decay=0.01, fused=True),
    ]


def run(model: str, encodings: str, epochs: int, seed: int, device: torch.device) -> list[common.Row]:
    parts = {part: load(part, model, encodings, device) for part in ("train", "val", "test")}
    torch.manual_seed(seed)
    if model == "gatv2":
        net = graph_models.GATv2(K, out_feats=1)
    elif model == "large-gin":
        net = graph_models.GIN(WALK_STEPS + 1, width=LARGE_WIDTH, depth=LARGE_DEPTH, bfloat16=True)
    else:
        net = graph_models.GIN(encoding_feats=0 if encodings == "none" else WALK_STEPS + 1)
    net.to(device)
    return graph_task.train(
        net,
        optimizers_for(net),
        parts,
        loss=mean_absolute_error,
        metric=mean_absolute_error,
        epochs=epochs,
        batch_size=64,
        seed=seed,
        frozen_share=0.15,
    )


def main() -> None:
    parser = common.parser(__doc__, "zinc", resumable=True, with_device=True)
    parser.add_argument("model", choices=ENCODINGS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int)
    options = parser.parse_args()
    epochs = options.epochs or EPOCHS[options.model]
    jobs = [
        {"model": options.model, "encodings": encodings, "epochs": epochs, "seed": seed}
        for encodings in ENCODINGS[options.model]
        for seed in range(options.seeds)
    ]
    output = common.variant(options.output, options.model.replace("-", "_"))
    work = functools.partial(run, device=choose_device(options.device))
    results = common.resume(output, jobs, work, options.jobs)

    last_epochs = results.dropna(subset="test")
    summary = {
        "test MAE": ("test", lambda values: mean_and_interval(values, digits=3)),
        "validation MAE": ("val", "mean"),
        "parameters": ("parameters", "max"),
    }
    common.show(last_epochs.groupby("encodings", sort=False).agg(**summary).reset_index())
    graph_task.plot_curves(results, output.with_suffix(".png"))


if __name__ == "__main__":
    main()
