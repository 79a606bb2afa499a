"""The folder of graphs to pre-train on, and the guard that keeps evaluation graphs out of it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.keys import first_edges
from dgl_slr.graph.links import Links

EVALUATION_GRAPHS = Path(__file__).with_name("evaluation_graphs.csv")
_SIZE_TOLERANCE = 0.1  # Copies differ by loops, small components and the like.
_DEGREE_TOLERANCE = 0.05


class CorpusGraph(NamedTuple):
    name: str
    family: str  # Graphs of one family are near copies, so they are held out together.
    links: Links


class Fingerprint(NamedTuple):
    """What identifies a graph under another name and numbering."""

    num_nodes: int  # Without isolated ones.
    num_links: int
    degrees: tuple[int, ...]  # The 1st, 2nd, 4th, 8th, ... largest.

    @classmethod
    def of(cls, links: Links) -> Fingerprint:
        degrees = np.sort(links.degree[links.degree > 0])[::-1]
        places = 2 ** np.arange(len(degrees).bit_length()) - 1
        return cls(len(degrees), len(links.undirected), tuple(degrees[places].tolist()))

    def matches(self, other: Fingerprint) -> bool:
        """Whether the sizes and the degree sequences are nearly the same."""
        size_gaps = np.log([self.num_nodes / other.num_nodes, self.num_links / other.num_links])
        degree_gaps = np.log([mine / theirs for mine, theirs in zip(self.degrees, other.degrees, strict=False)])
        return bool(np.abs(size_gaps).max() <= _SIZE_TOLERANCE and np.abs(degree_gaps).mean() <= _DEGREE_TOLERANCE)


def evaluation_fingerprints() -> dict[str, Fingerprint]:
    """The graphs that the project reports results on."""
    table = pd.read_csv(EVALUATION_GRAPHS, comment="#")
    return {
        name: Fingerprint(num_nodes, num_links, tuple(map(int, degrees.split())))
        for name, num_nodes, num_links, degrees in table.itertuples(index=False)
    }


def read_corpus(folder: Path) -> list[CorpusGraph]:
    """Read `index.csv` and `graphs.npz`, and refuse a graph that matches one used for evaluation.

    The index has a `name` and a `family` for each graph. In the same order, the archive has `num_nodes`, and the
    `edges` [links, 2] of all graphs, of which graph i has the rows `edge_ptr[i]` to `edge_ptr[i + 1]`.
    """
    try:
        index = pd.read_csv(folder / "index.csv", dtype=str)[["name", "family"]]
        with np.load(folder / "graphs.npz") as archive:
            sizes = archive["num_nodes"]
            edge_lists = np.split(archive["edges"].astype(np.int64), archive["edge_ptr"][1:-1])
        rows = list(zip(index["name"], index["family"], sizes, edge_lists, strict=True))
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{folder} is not a corpus with an index.csv and a graphs.npz that agree: {error}") from None

    reported = evaluation_fingerprints()
    graphs = []
    for name, family, num_nodes, edges in rows:
        if not len(edges) or edges.min() < 0 or edges.max() >= num_nodes:
            raise InputError(f"the corpus graph {name!r} must have links, between the nodes 0 to {num_nodes - 1}")
        links = Links(num_nodes, edges[first_edges(edges, num_nodes)])
        fingerprint = Fingerprint.of(links)
        for other_name, other in reported.items():
            if fingerprint.matches(other):
                raise InputError(
                    f"the corpus graph {name!r} has the size and the degrees of {other_name}, which is used for "
                    "evaluation; remove it from the corpus"
                )
        graphs.append(CorpusGraph(name, family, links))
    return graphs
