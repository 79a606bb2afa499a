"""GIN on a line graph that is never built."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn

from dgl_slr._errors import InputError, one_of
from dgl_slr.graph.edges import DGLGraph, as_links
from dgl_slr.graph.incidence import Incidence, incidence_of
from dgl_slr.graph.links import Links


class LineGINConv(nn.Module):
    r"""`dgl.nn.GINConv` on `line_graph(graph)`, in O(links) time and memory, on any torch device.

    .. math:: h'_{uv} = f\big((1 + \epsilon) h_{uv} + \mathrm{aggregate}\{h_e : e \text{ touches } uv\}\big)

    The sum over the neighbours is S[u] + S[v] - 2 h[uv], where S sums each node's links. Parameters and
    `state_dict` are those of `GINConv`.

    Parameters
    ----------
    apply_func : callable, optional
        f, usually an MLP.
    aggregator_type : {"sum", "mean", "max"}
    init_eps : float
    learn_eps : bool
    activation : callable, optional
        Applied last.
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
        self.apply_func, self.aggregator_type, self.activation = apply_func, aggregator_type, activation
        eps = torch.tensor([float(init_eps)])
        if learn_eps:
            self.eps = nn.Parameter(eps)
        else:
            self.register_buffer("eps", eps)

    def forward(self, graph: DGLGraph | Links, feat: Tensor) -> Tensor:
        """
        Parameters
        ----------
        graph : DGLGraph
            The graph itself, not its line graph. It may stay on the CPU while `feat` is on a GPU.
        feat : Tensor [links, *]
            A row for each node of `line_graph(graph)`: the links in order of their first edge.

        Returns
        -------
        Tensor [links, *]
        """
        incidence = incidence_of(as_links(graph), feat.device)
        if len(feat) != len(incidence.ends):
            raise InputError(
                f"feat needs a row for each of the {len(incidence.ends):,} links, got {len(feat):,}. "
                "The two directions of a link share one row"
            )
        eps = self.eps.to(feat)
        if self.aggregator_type == "sum":
            out = incidence.line_sum(feat, 1 + eps)
        else:
            neighbors = _mean(incidence, feat) if self.aggregator_type == "mean" else _max(incidence, feat)
            out = neighbors + (1 + eps) * feat
        return self.finish(out)

    def finish(self, out: Tensor) -> Tensor:
        """Apply `apply_func` and `activation` to rows that are already aggregated."""
        for function in (self.apply_func, self.activation):
            out = out if function is None else function(out)
        return out


def _line_degree(incidence: Incidence, like: Tensor) -> Tensor:
    return (incidence.degree[incidence.ends].sum(dim=1) - 2).view(-1, *[1] * (like.dim() - 1))


def _mean(incidence: Incidence, feat: Tensor) -> Tensor:
    return incidence.line_sum(feat, feat.new_zeros(1)) / _line_degree(incidence, feat).clamp(min=1)


def _max(incidence: Incidence, feat: Tensor) -> Tensor:
    """At each end, a link hears the node's largest value, or the second largest if the largest is its own."""
    both = torch.cat([feat, feat])
    node = incidence.ends.T.reshape(-1, *[1] * (feat.dim() - 1)).expand_as(both)

    def at_node(values: Tensor, reduce: str) -> Tensor:
        empty = values.new_zeros(len(incidence.degree), *feat.shape[1:])
        return empty.scatter_reduce(0, node, values, reduce, include_self=False).gather(0, node)

    largest = at_node(both, "amax")
    is_top = both == largest
    is_own = is_top & (at_node(is_top.to(feat), "sum") == 1)
    heard = torch.where(is_own, at_node(both.masked_fill(is_own, -torch.inf), "amax"), largest)
    return torch.maximum(heard[: len(feat)], heard[len(feat) :]).masked_fill(_line_degree(incidence, feat) == 0, 0)
