"""GIN on a line graph that is never built."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn

from dgl_slr._errors import InputError, one_of
from dgl_slr.graph.edges import DGLGraph, as_links
from dgl_slr.graph.incidence import Incidence, incidence_of
from dgl_slr.graph.links import Links
from dgl_slr.nn.base import Module


class LineGINConv(Module):
    r"""`dgl.nn.GINConv` on `line_graph(graph)`, in O(links) time and memory, on any torch device.

    .. math:: h'_{uv} = f\big((1 + \epsilon) h_{uv} + \mathrm{aggregate}\{h_e : e \text{ touches } uv\}\big)

    The sum over a link's neighbours is S[u] + S[v] - 2 h[uv], where S sums the links at each node, so the line graph is
    not needed. The parameters and the `state_dict` are those of `GINConv`.

    Parameters
    ----------
    apply_func : callable, optional
        The function f, usually an MLP. By default, the identity.
    aggregator_type : {"sum", "mean", "max"}, default "sum"
        How the neighbours are combined. A link without neighbours gets zeros from each of the three.
    init_eps : float, default 0
        The first value of ε.
    learn_eps : bool, default False
        Whether ε is learned.
    activation : callable, optional
        A function to apply after f.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import torch
    >>> network = slr.as_network([(0, 1), (1, 2), (2, 3)])
    >>> conv = slr.nn.LineGINConv(torch.nn.Linear(5, 8))
    >>> conv(network.graph, torch.ones(network.num_links, 5)).shape
    torch.Size([3, 8])
    """

    eps: Tensor

    def __init__(
        self,
        apply_func: Callable[[Tensor], Tensor] | None = None,
        aggregator_type: str = "sum",
        init_eps: float = 0,
        learn_eps: bool = False,
        activation: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        super().__init__()
        one_of("aggregator_type", aggregator_type, ("sum", "mean", "max"))
        self.apply_func = apply_func
        self.aggregator_type = aggregator_type
        self.activation = activation
        self.init_eps = float(init_eps)
        eps = torch.tensor([self.init_eps])
        if learn_eps:
            self.eps = nn.Parameter(eps)
        else:
            self.register_buffer("eps", eps)

    def reset_parameters(self) -> None:
        """Draw the weights of `apply_func` anew, and set ε to its first value."""
        super().reset_parameters()
        nn.init.constant_(self.eps, self.init_eps)

    def forward(self, graph: DGLGraph | Links, feat: Tensor) -> Tensor:
        """Compute the new link states.

        Parameters
        ----------
        graph : DGLGraph
            The graph itself, not its line graph. It may stay on the CPU while `feat` is on a GPU.
        feat : Tensor [links, ...]
            A row for each node of `line_graph(graph)`. Those are the links, in the order of their first edges.

        Returns
        -------
        Tensor [links, ...]

        Examples
        --------
        On a path of three links, each link adds up itself and those beside it.

        >>> import dgl_slr as slr
        >>> import torch
        >>> path = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
        >>> slr.nn.LineGINConv()(path, torch.tensor([1.0, 10.0, 100.0]))
        tensor([ 11., 111., 110.])
        """
        incidence = incidence_of(as_links(graph), feat.device)
        if len(feat) != len(incidence.ends):
            raise InputError(
                f"feat needs a row for each of the {len(incidence.ends):,} links, got {len(feat):,}. "
                'The two directions of a link share one row, as in an encoding with per="link"'
            )

        eps = self.eps.to(feat)
        if self.aggregator_type == "sum":
            aggregated = incidence.line_sum(feat, own=1 + eps)
        elif self.aggregator_type == "mean":
            aggregated = _neighbor_mean(incidence, feat) + (1 + eps) * feat
        else:
            aggregated = _neighbor_max(incidence, feat) + (1 + eps) * feat
        return self.finish(aggregated)

    def finish(self, aggregated: Tensor) -> Tensor:
        """Apply `apply_func` and then `activation`, for a caller that has done the aggregation itself.

        Parameters
        ----------
        aggregated : Tensor [rows, ...]
            For each link, its neighbours' aggregate plus (1 + ε) times its own state.

        Returns
        -------
        Tensor [rows, ...]

        Examples
        --------
        >>> import dgl_slr as slr
        >>> import torch
        >>> slr.nn.LineGINConv(activation=torch.relu).finish(torch.tensor([-1.0, 2.0]))
        tensor([0., 2.])
        """
        out = aggregated
        if self.apply_func is not None:
            out = self.apply_func(out)
        if self.activation is not None:
            out = self.activation(out)
        return out


def _as_column(values: Tensor, like: Tensor) -> Tensor:
    """Reshape `values` to one long column that broadcasts over the trailing dimensions of `like`."""
    trailing_ones = [1] * (like.dim() - 1)
    return values.reshape(-1, *trailing_ones)


def _line_degree(incidence: Incidence, like: Tensor) -> Tensor:
    """The number of line-graph neighbours of each link, as a column for `like`."""
    return _as_column(incidence.degree[incidence.ends].sum(dim=1) - 2, like)


def _neighbor_mean(incidence: Incidence, feat: Tensor) -> Tensor:
    """For each link, the mean over its line-graph neighbours."""
    neighbor_sum = incidence.line_sum(feat, own=feat.new_zeros(1))
    return neighbor_sum / _line_degree(incidence, feat).clamp(min=1)


def _neighbor_max(incidence: Incidence, feat: Tensor) -> Tensor:
    """For each link, the maximum over its line-graph neighbours.

    At each of its ends, a link takes the node's largest value, or the second largest if the largest is its own.
    """
    # Each link gets two rows: one among the first ends, and one among the second.
    at_ends = torch.cat([feat, feat])
    node_of_row = _as_column(incidence.ends.T, feat).expand_as(at_ends)

    def reduce_over_node(values: Tensor, reduction: str) -> Tensor:
        """Give each row the reduction over all rows at its node."""
        by_node = values.new_zeros(len(incidence.degree), *feat.shape[1:])
        by_node = by_node.scatter_reduce(0, node_of_row, values, reduction, include_self=False)
        return by_node.gather(0, node_of_row)

    largest = reduce_over_node(at_ends, "amax")
    is_largest = at_ends == largest
    is_only_largest = is_largest & (reduce_over_node(is_largest.to(feat), "sum") == 1)
    second_largest = reduce_over_node(at_ends.masked_fill(is_only_largest, -torch.inf), "amax")
    largest_of_others = torch.where(is_only_largest, second_largest, largest)

    num_links = len(feat)
    neighbor_max = torch.maximum(largest_of_others[:num_links], largest_of_others[num_links:])
    return neighbor_max.masked_fill(_line_degree(incidence, feat) == 0, 0)
