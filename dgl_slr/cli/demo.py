"""`dgl-slr demo`: the main job on a graph that networkx ships, Knuth's co-appearances in Les Misérables."""

import dgl_slr as slr
from dgl_slr.cli.options import Count, Seed

_NUM_SPLITS = 5  # One split of so small a graph says little.
_NUM_ROUTES = 2


def demo(k: Count = 10, seed: Seed = 0) -> None:
    """Find missing links between the characters of Les Misérables, offline."""
    import networkx as nx
    import pandas as pd

    from dgl_slr._progress import progress

    network = slr.as_network(list(nx.les_miserables_graph().edges))
    print(f"Les Misérables: {network.num_nodes} characters, and {network.num_links} links between those who meet.")

    print(f"\nHiding a fifth of the links and finding them again (mean of {_NUM_SPLITS} splits):\n", flush=True)
    rows = []
    for split_seed in progress(range(seed, seed + _NUM_SPLITS), "Splits"):
        split = slr.split_links(network, val=0, test=0.2, seed=split_seed)
        for method in ("slr", "resource-allocation"):
            model = slr.make_predictor(method, seed=split_seed, progress=False).fit(split.train)
            metrics = slr.evaluate(model, split)
            rows.append({"method": method, "AUC": metrics["auc"], "AP": metrics["ap"]})
    means = pd.DataFrame(rows).groupby("method", sort=False, as_index=False).mean()
    print(means.round(3).to_string(index=False))

    print("\nThe likeliest new links, fitted on the whole graph:\n", flush=True)
    model = slr.SLR(seed=seed).fit(network)
    suggestions = model.recommend(k=k)
    print(suggestions.to_string(index=False, float_format="{:.2f}".format))

    print("\nWhy the first of them:\n")
    print(model.explain(suggestions["source"][0], suggestions["target"][0], k=_NUM_ROUTES))
    print("\nFor a graph of your own: dgl-slr recommend edges.csv -k 20")
