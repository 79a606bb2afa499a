"""The main job on a graph that networkx ships: Knuth's co-appearances in Les Misérables."""

from __future__ import annotations

import networkx as nx
import pandas as pd

import dgl_slr as slr
from dgl_slr._errors import whole_number
from dgl_slr._progress import progress

_SPLITS = 5


def run_demo(k: int, seed: int) -> None:
    whole_number("k", k)
    network = slr.as_network(list(nx.les_miserables_graph().edges))
    print(f"Les Misérables: {network.num_nodes} characters, and {network.num_links} links between those who meet.")
    print(f"\nHiding a fifth of the links and finding them again (mean of {_SPLITS} splits):\n", flush=True)
    rows = []
    for repeat in progress(range(seed, seed + _SPLITS), "Splits"):
        split = slr.split_links(network, val=0, test=0.2, seed=repeat)
        for method in ("slr", "resource-allocation"):
            scores = slr.evaluate(slr.make_predictor(method, seed=repeat, progress=False).fit(split.train), split)
            rows.append({"method": method, "AUC": scores["auc"], "AP": scores["ap"]})
    print(pd.DataFrame(rows).groupby("method", sort=False, as_index=False).mean().round(3).to_string(index=False))
    print("\nThe likeliest new links, fitted on the whole graph:\n", flush=True)
    print(slr.SLR(seed=seed).fit(network).recommend(k=k).to_string(index=False, float_format="{:.2f}".format))
    print("\nFor a graph of your own: dgl-slr recommend edges.csv -k 20")
