"""What each of three leaks adds to SLRGNN's AUC, on a random graph and a real one. Resumes if interrupted.

No method can beat 50 on the random graph. As in the paper, training and test pairs, links and non-links, are
all nodes of one line graph. The leaks exist only in this file.
"""

from __future__ import annotations

import itertools

import networkx as nx
import numpy as np
import torch

import dgl_slr as slr
from benchmarks import common
from dgl_slr._dgl import import_dgl
from dgl_slr.encodings import centralities
from dgl_slr.evaluation import auc
from dgl_slr.graph.line import line_edges
from dgl_slr.graph.links import Links

LEAKS = ("one-way arcs", "mirrored twins", "features from the full graph")
EPOCHS = 200


def run(graph: str, leak: str, seed: int) -> list[common.Row]:
    dgl, rng = import_dgl(), np.random.default_rng(seed)
    one_way, twins, full_features = (leak in (name, "all three") for name in LEAKS)
    network = slr.as_network(nx.gnm_random_graph(300, 1200, seed)) if graph == "random" else common.network(graph)
    links = network.links[rng.permutation(network.num_links)]
    pairs = np.concatenate([links.ends, slr.sample_negatives(slr.Network(links), len(links), hops=4, seed=seed)])
    is_link = np.arange(len(pairs)) < len(links)

    # With twins, (u, v) and (v, u) are assigned apart, and a pair is on each side that one of them is on.
    tested = rng.random((2 if twins else 1, len(pairs))) < 0.2
    train, test = ~tested.all(axis=0), tested.any(axis=0)

    x = centralities(slr.Network(links if full_features else links[train[is_link]]))
    x = torch.tensor((x - x.mean(axis=0)) / x.std(axis=0), dtype=torch.float32)

    # Links stand before non-links, so with arcs only from lower to higher index no link hears a non-link.
    arcs = np.stack(line_edges(Links(links.num_nodes, pairs)))
    source, target = torch.tensor(arcs[:, arcs[0] < arcs[1]] if one_way else arcs)
    line = dgl.graph((source, target), num_nodes=len(pairs))

    torch.manual_seed(seed)
    net, (u, v) = slr.nn.SLRGNN(3), torch.tensor(pairs.T)
    layers = torch.nn.ModuleList(dgl.nn.GINConv(layer.apply_func) for layer in net.layers)
    optimizer, labels = torch.optim.Adam(net.parameters(), 0.01), torch.tensor(is_link).float()
    for _ in range(EPOCHS):
        nodes = net.node_mlp(x)
        state = nodes.index_select(0, u) + nodes.index_select(0, v)
        for layer in layers:
            state = layer(line, state)
        logits = net.classifier(state).squeeze(1)
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits[train], labels[train]).backward()
        optimizer.step()
    scores = logits.detach().numpy()
    return [{"auc": 100 * auc(scores[test & is_link], scores[test & ~is_link])}]


def main() -> None:
    parser = common.parser(__doc__, "leaks", ["random", "Celegans"], resumable=True)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    settings = itertools.product(options.graphs, ("none", *LEAKS, "all three"), range(options.seeds))
    jobs = [{"graph": graph, "leak": leak, "seed": seed} for graph, leak, seed in settings]
    results = common.resume(options.output, jobs, run, options.jobs)
    common.show(results.pivot_table("auc", "leak", "graph", common.mean_and_deviation, sort=False).reset_index())


if __name__ == "__main__":
    main()
