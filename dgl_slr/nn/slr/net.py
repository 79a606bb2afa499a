"""The network inside `SLR`, as a torch module for a DGLGraph."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dgl_slr._device import full_precision
from dgl_slr._errors import InputError, whole_number
from dgl_slr._files import PathLike
from dgl_slr._kernels import in_threads
from dgl_slr.encodings.features import feature_matrix
from dgl_slr.graph.edges import DGLGraph, as_links
from dgl_slr.graph.kind import GraphKind
from dgl_slr.graph.network import Network
from dgl_slr.nn.slr.fused import FusedReadout
from dgl_slr.nn.slr.line_pass import LinePass
from dgl_slr.nn.slr.readout import Readout, States
from dgl_slr.nn.slr.standardize import Standardize
from dgl_slr.nn.slr.weights import SHIPPED, matched_by_name, read_weights
from dgl_slr.pairs.blocks import blocks_for
from dgl_slr.pairs.encoder import GraphInputs, InputNames, PairEncoder, PairInputs, input_names
from dgl_slr.pairs.settings import EncodingSettings

FUSED_CHUNK_SIZE = 4  # The fused readout needs so little memory for a pair that its chunks can be this much larger.


class Encoded(NamedTuple):
    """The result of `SLRNet.encode`."""

    encoder: PairEncoder
    states: States
    fused: FusedReadout | None = None  # Only for a caller whose weights will not change.


class SLRNet(nn.Module):
    """Scores pairs of nodes from one pass of a GNN over the line graph.

    A score does not depend on the other pairs or on how nodes are numbered, and is symmetric unless the graph is
    directed. When training, remove the links to be predicted from the graph that the network sees. The constructor
    gives random weights, and `SLRNet.pretrained` the shipped ones.

    Parameters
    ----------
    hidden_feats : int, default 32
        The width of the links' states. The head's two layers are twice as wide and as wide.
    num_layers : int, default 2
        Rounds of message passing between links.
    in_feats : int, default 0
        The width of `x`, node inputs that get gradients, such as learned embeddings. With 0 there are none.
    node_features : bool, default False
        Whether graphs come with node features, of any width. Their leading columns should matter most.
    kind : GraphKind, optional
        For sides, directions, weights or times: `network.links.kind`. Then pass `network.links` as the graph.
    blocks : sequence of str, optional
        The blocks of the encoding to read, from `dgl_slr.pairs.blocks.BLOCKS`. By default, all that apply.
    settings : EncodingSettings, optional
        How finely graphs are encoded. By default, as suits each graph's size and density. The graphs of a
        batch are encoded as small, sparse ones.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> net = SLRNet()
    >>> encoded = net.encode(graph)  # once
    >>> net.decode(encoded, torch.tensor([[0, 2], [0, 3]])).shape  # as often as needed
    torch.Size([2])
    """

    def __init__(
        self,
        hidden_feats: int = 32,
        num_layers: int = 2,
        *,
        in_feats: int = 0,
        node_features: bool = False,
        kind: GraphKind | None = None,
        blocks: Sequence[str] | None = None,
        settings: EncodingSettings | None = None,
    ) -> None:
        super().__init__()
        self.hidden_feats = whole_number("hidden_feats", hidden_feats)
        self.num_layers = whole_number("num_layers", num_layers, 0)
        self.in_feats = whole_number("in_feats", in_feats, 0)
        self.node_features = node_features
        self.kind = kind or GraphKind()
        self.blocks = blocks_for(self.kind, node_features) if blocks is None else tuple(blocks)
        self.settings = settings
        self.inputs = input_names(self.blocks)
        self.line_pass = LinePass(
            len(self.inputs.nodes), len(self.inputs.links), self.hidden_feats, self.num_layers, self.in_feats
        )
        self.readout = Readout(len(self.inputs.nodes), len(self.inputs.pairs), self.hidden_feats)
        self._silence_summary()

    @classmethod
    def pretrained(
        cls, path: PathLike = SHIPPED, *, in_feats: int = 0, node_features: bool = False, kind: GraphKind | None = None
    ) -> SLRNet:
        """A network with pre-trained weights, ready to score any graph.

        A logit is the log of how much likelier the pair is to be a missing link than a pair drawn at random.

        Parameters
        ----------
        path : str or path, optional
            A file that `python -m dgl_slr.pretraining` wrote. By default, the weights that ship with the package.
        in_feats, node_features, kind
            As in the constructor. Sides and directions are pre-trained. The weights of `x`, node features, link
            weights and times start at zero, so these count only after further training.

        Returns
        -------
        SLRNet
            On the CPU, with weights that can be trained.

        Examples
        --------
        >>> import networkx as nx
        >>> import dgl_slr as slr
        >>> graph = slr.as_network(nx.ring_of_cliques(10, 5)).graph
        >>> near, far = SLRNet.pretrained()(graph, torch.tensor([[1, 6], [2, 27]]))
        >>> bool(near > far)
        True
        """
        weights = read_weights(path)
        with torch.random.fork_rng([]):  # The random weights are replaced, and must not move the caller's generator.
            net = cls(
                weights.hidden_feats, weights.num_layers, in_feats=in_feats, node_features=node_features, kind=kind
            )
        net.load_by_name(weights.tensors, weights.inputs)
        return net

    @torch.no_grad()
    def load_by_name(self, tensors: Mapping[str, Tensor], inputs: InputNames) -> None:
        """Take the weights of a network of this size that has other inputs. Whatever it lacks becomes zero.

        Parameters
        ----------
        tensors : mapping from str to Tensor
            The other network's `state_dict()`.
        inputs : InputNames
            The other network's `inputs`, by which the columns of its weights are matched with these.

        Examples
        --------
        >>> plain, with_features = SLRNet(), SLRNet(node_features=True)
        >>> with_features.load_by_name(plain.state_dict(), plain.inputs)
        """
        self.load_state_dict(matched_by_name(self.state_dict(), self.inputs, tensors, inputs))

    def reset_parameters(self) -> None:
        """Draw new random weights.

        Examples
        --------
        >>> SLRNet.pretrained().reset_parameters()
        """
        for module in self.modules():
            if isinstance(module, nn.Linear):
                module.reset_parameters()
        self._silence_summary()

    def _silence_summary(self) -> None:
        """A new network starts as if the summary were not there, which keeps its first steps stable."""
        for weight in self.readout.modulate.parameters():
            nn.init.zeros_(weight)

    def prepare(self, graph: DGLGraph, feat: Any = None) -> PairEncoder:
        """Do the work that no weight takes part in. Pass the result in place of the graph to do it only once.

        Parameters
        ----------
        graph : DGLGraph
            One graph or a batch, taken as undirected. It may stay on the CPU while the network is on a GPU.
        feat : Tensor [nodes, d], optional
            Fixed node features. They get no gradient; for inputs that do, see `x` in `encode`.

        Returns
        -------
        PairEncoder
            The prepared graph, on the network's device.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> net = SLRNet()
        >>> prepared = net.prepare(slr.as_network([(0, 1), (1, 2)]).graph)
        >>> net(prepared, torch.tensor([[0, 2]])).shape
        torch.Size([1])
        """
        if (feat is not None) != self.node_features:
            raise InputError(f"this SLRNet has node_features={self.node_features}, so feat must match that")
        links = as_links(graph)
        if links.kind != self.kind:
            raise InputError(f"this SLRNet is for a graph that is {self.kind}, but this one is {links.kind}")
        features = None if feat is None else feature_matrix(feat, Network(links)).toarray()
        is_batch = getattr(graph, "batch_size", 1) > 1
        with full_precision(self._device):
            return PairEncoder(
                links,
                features,
                blocks=self.blocks,
                settings=self.settings,
                device=self._device,
                batch_sizes=graph.batch_num_nodes().cpu().numpy() if is_batch else None,
            )

    def encode(self, graph: DGLGraph | PairEncoder, feat: Any = None, *, x: Tensor | None = None) -> Encoded:
        """Pass over the line graph once.

        Parameters
        ----------
        graph : DGLGraph or PairEncoder
            A graph, or the result of `prepare`.
        feat : Tensor [nodes, d], optional
            As in `prepare`.
        x : Tensor [nodes, in_feats], optional
            Node inputs that get gradients, on the network's device. Scores then depend on these too, and no longer
            on the structure alone.

        Returns
        -------
        Encoded
            For `decode`.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> encoded = SLRNet().encode(slr.as_network([(0, 1), (1, 2)]).graph)
        >>> table = torch.nn.Embedding(3, 8)
        >>> encoded = SLRNet(in_feats=8).encode(slr.as_network([(0, 1), (1, 2)]).graph, x=table.weight)
        """
        encoder = graph if isinstance(graph, PairEncoder) else self.prepare(graph, feat)
        self._check_x(x, encoder.links.num_nodes)
        with full_precision(self._device):
            inputs = encoder.kept_graph_inputs if encoder is graph else encoder.graph_inputs()
            return Encoded(encoder, self._states(inputs, x))

    def _check_x(self, x: Tensor | None, num_nodes: int) -> None:
        if not self.in_feats:
            if x is not None:
                raise InputError("x was given, but this SLRNet has in_feats=0; set in_feats to the width of x")
        elif not isinstance(x, Tensor) or x.shape != (num_nodes, self.in_feats):
            given = f"shape {list(x.shape)}" if isinstance(x, Tensor) else type(x).__name__
            raise InputError(
                f"x must be a tensor of shape [{num_nodes}, {self.in_feats}], for nodes and in_feats; got {given}"
            )

    def decode(self, encoded: Encoded, pairs: Tensor | np.ndarray) -> Tensor:
        """Score pairs against an encoded graph.

        Parameters
        ----------
        encoded : Encoded
            The result of `encode`.
        pairs : Tensor or array [n, 2]
            Node numbers. Pairs that are on the network's GPU stay there.

        Returns
        -------
        Tensor [n]
            One logit for each pair, on the network's device.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> net = SLRNet()
        >>> net.decode(net.encode(slr.as_network([(0, 1), (1, 2)]).graph), [[0, 2]]).shape
        torch.Size([1])
        """
        fused = self._fused(encoded.states)
        if fused is None:
            return self._in_chunks(encoded.encoder, pairs, partial(self.readout, encoded.states))
        return self._in_chunks(encoded.encoder, pairs, fused, FUSED_CHUNK_SIZE)

    def embed(self, encoded: Encoded, pairs: Tensor | np.ndarray) -> Tensor:
        """Give each pair its structural representation, which is the last hidden layer before its logit.

        Two pairs that a symmetry of the graph maps onto each other get the same row, unless `feat` or `x` tells
        them apart. A pair that is a link is described as if that link were hidden.

        Parameters
        ----------
        encoded, pairs
            As in `decode`.

        Returns
        -------
        Tensor [n, hidden_feats]
            On the network's device.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> net = SLRNet.pretrained()
        >>> net.embed(net.encode(slr.as_network([(0, 1), (1, 2), (2, 3)]).graph), [[0, 2], [1, 3]]).shape
        torch.Size([2, 32])
        """
        return self._in_chunks(encoded.encoder, pairs, partial(self.readout.embed, encoded.states))

    def _in_chunks(
        self, encoder: PairEncoder, pairs: Any, read: Callable[[PairInputs], Tensor], chunk_size: int = 1
    ) -> Tensor:
        """Encode a caller's pairs chunk by chunk, and return what `read` makes of them, in the caller's order."""
        chunks, rows = encoder.chunks(pairs, chunk_size)
        needs_gradients = torch.is_grad_enabled()

        def work(first: int, stop: int) -> list[Tensor]:
            with (
                torch.set_grad_enabled(needs_gradients),
                full_precision(self._device),
            ):  # Each thread has its own modes.
                return [read(encoder(chunk)) for chunk in chunks[first:stop]]

        uses_threads = encoder.device.type == "cpu" and not needs_gradients
        parts = in_threads(work, len(chunks), grain=1 if uses_threads else len(chunks))
        results = torch.cat([chunk for part in parts for chunk in part])
        return results if rows is None else torch.empty_like(results).index_copy(0, rows, results)

    def forward(
        self, graph: DGLGraph | PairEncoder, pairs: Tensor | np.ndarray, feat: Any = None, *, x: Tensor | None = None
    ) -> Tensor:
        """Encode a graph and score some pairs: `decode(encode(graph, feat, x=x), pairs)`.

        Parameters
        ----------
        graph, feat, x
            As in `encode`.
        pairs : Tensor or array [n, 2]
            As in `decode`.

        Returns
        -------
        Tensor [n]
            One logit for each pair.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> SLRNet()(slr.as_network([(0, 1), (1, 2)]).graph, torch.tensor([[0, 2]])).shape
        torch.Size([1])
        """
        return self.decode(self.encode(graph, feat, x=x), pairs)

    # What the predictor and the training call.

    @property
    def _device(self) -> torch.device:
        return self.readout.head.out.weight.device

    def _standardizers(self) -> tuple[Standardize, Standardize, Standardize]:
        """Those of the inputs of nodes, of links and of pairs."""
        return self.line_pass.standardize_nodes, self.line_pass.standardize_links, self.readout.head.standardize

    def _states(self, graph: GraphInputs, x: Tensor | None = None) -> States:
        hidden, links = self.line_pass(graph, x)
        sides = self.readout.side(links)
        del links  # This is the largest tensor, and the next largest is about to be made.
        has_roles = self.kind.directed or self.kind.bipartite
        return self.readout.states(hidden, sides, graph, self.line_pass.standardize_nodes, has_roles)

    def _fused(self, states: States) -> FusedReadout | None:
        return FusedReadout(self.readout, states) if FusedReadout.applies(self.readout, states) else None

    def _encode_once(self, encoder: PairEncoder) -> Encoded:
        """Like `encode`, without keeping the inputs of the nodes and links, for weights that will not change."""
        states = self._states(encoder.graph_inputs())
        return Encoded(encoder, states, self._fused(states))

    def _score(self, encoded: Encoded, ends: Tensor) -> Tensor:
        """The logits of one chunk of valid pairs that are on the device."""
        with full_precision(self._device):
            pairs = encoded.encoder(ends)
            return self.readout(encoded.states, pairs) if encoded.fused is None else encoded.fused(pairs)
