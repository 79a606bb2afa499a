"""Edge encodings extended from the links of a graph to any pair of its nodes.

A link predictor needs an encoding for its candidates too. Inserting a candidate and encoding the graph again costs a
whole encoding for each pair, and inserting many at once makes each depend on the others. But each encoding of a link is
a function of values at the link's two ends, and that function applies to any two nodes.
"""

from __future__ import annotations

from typing import Any

from dgl_slr._errors import one_of
from dgl_slr.encodings.extended.base import ExtendedEncoding
from dgl_slr.encodings.extended.eigenvectors import AdjointEigenvectors, HyperEigenvectors
from dgl_slr.encodings.extended.resistance import Resistance
from dgl_slr.encodings.extended.walk import Walk
from dgl_slr.io.convert import as_network

EXTENDED_ENCODINGS: dict[str, type[ExtendedEncoding]] = {
    "adjoint": AdjointEigenvectors,
    "hyper": HyperEigenvectors,
    "walk": Walk,
    "resistance": Resistance,
}


def extend_to_pairs(graph: Any, encoding: str) -> ExtendedEncoding:
    """Extend an edge encoding from the links of a graph to any pair of its nodes.

    A pair's row depends on the graph and on that pair alone: not on the other pairs, on node numbers, or on the sign
    or basis of an eigenvector.

    Parameters
    ----------
    graph : any
        Anything that `as_network` takes. Directions and weights are ignored.
    encoding : {"adjoint", "hyper", "walk", "resistance"}
        The eigenvectors of either Laplacian of `edge_lap_pe`, the return probabilities of a random walk over the
        links, or the effective resistance.

    Returns
    -------
    callable
        From pairs [n, 2] of node numbers to a Tensor [n, width] of float32. Its attribute `width` is that width.

    Raises
    ------
    GraphTooLargeError
        If, for "resistance", a value for every two nodes of each component would not fit in memory.

    Examples
    --------
    The resistance is 1 on a bridge, and 3/4 on a link that would close a ring of four.

    >>> import dgl_slr as slr
    >>> encode = slr.encodings.extend_to_pairs([(0, 1), (1, 2), (2, 3)], "resistance")
    >>> encode([(0, 1), (0, 3)])[:, 0]
    tensor([1.0000, 0.7500])
    """
    one_of("encoding", encoding, EXTENDED_ENCODINGS)
    return EXTENDED_ENCODINGS[encoding](as_network(graph).links.undirected)
