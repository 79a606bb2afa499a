"""How many planted false links `doubtful` finds with its screen, and when it hides every link in turn.

One false link is planted for each fifty true ones, between nodes that are drawn uniformly or by their degree. The
figures are the percentage of false links among the most doubtful, of which as many are listed as were planted.
"""

from __future__ import annotations

import numpy as np

import dgl_slr as slr
from benchmarks import common
from dgl_slr.graph.keys import first_edges
from dgl_slr.graph.links import Links

GRAPHS = ["SMG", "EML", "YST", "Power", "KHN"]
TRUE_LINKS_PER_FALSE = 50


def with_false_links(links: Links, by_degree: bool, seed: int) -> Links:
    """The false links come last."""
    count = len(links) // TRUE_LINKS_PER_FALSE
    nodes = links.ends.ravel() if by_degree else np.arange(links.num_nodes)
    drawn = np.random.default_rng(seed).choice(nodes, (3 * count, 2))
    drawn = drawn[first_edges(drawn, links.num_nodes)]
    return links.plus(drawn[links.is_new(drawn)][:count])


def measure(name: str, by_degree: bool, seed: int) -> common.Row:
    true_links = common.network(name).links
    network = slr.Network(with_false_links(true_links, by_degree, seed))
    count = network.num_links - len(true_links)
    model = slr.SLR(seed=seed, device="cpu", progress=False).fit(network)

    def precision(k: int) -> float:
        listed = network.pair_numbers(model.doubtful(k).head(count))
        return 100 * (true_links.find(listed) < 0).mean()

    return {
        "graph": common.short_name(name),
        "false links": "by degree" if by_degree else "uniform",
        "planted": count,
        "screened": precision(count),
        "every link": precision(network.num_links),
    }


def main() -> None:
    parser = common.parser(__doc__, "doubtful", GRAPHS)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rows = [measure(name, by_degree, options.seed) for by_degree in (False, True) for name in options.graphs]
    common.report(rows, options.output)


if __name__ == "__main__":
    main()
