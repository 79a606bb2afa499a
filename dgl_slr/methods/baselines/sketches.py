"""How many nodes lie within one and two hops of both ends of a pair, as BUDDY estimates it.

Each node has a *sketch* of its neighbourhood: a short row from which the size of an intersection can be estimated.
HyperLogLog registers give the size of the union, and MinHash values the share of it that is the intersection. Up to
`EXACT_NODES`, a row with a byte for each node is about as short, so the counts are then exact.

All three kinds of row are stored so that the sketch of a union is the elementwise minimum of its parts' sketches.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from dgl_slr._device import full_precision
from dgl_slr._kernels import Array, in_threads, kernel
from dgl_slr._random import FixedStream
from dgl_slr.graph.links import Links
from dgl_slr.pairs.primitives import backend_for

EXACT_NODES = 3000
NUM_COUNTS = 8

_NUM_HASHES = 128
_NUM_REGISTERS = 256  # A random byte chooses one.

# A node tosses a coin until it gets a head, and HyperLogLog keeps the most tosses among a register's nodes. A register
# here holds `_MAX_TOSSES` minus that number, so an empty one holds `_MAX_TOSSES`.
_MAX_TOSSES = 31

# From Flajolet et al. (2007): the correction of the estimate's bias, and the size below which it is more precise to
# count the empty registers.
_BIAS_CORRECTION = 0.7213 / (1 + 1.079 / _NUM_REGISTERS)
_SMALL_UNION = 2.5 * _NUM_REGISTERS

_MIN_NODES_PER_THREAD = 1024
_MIN_PAIRS_PER_THREAD = 2048
_DEVICE_PAIRS_AT_ONCE = 2**16  # They take about half a gigabyte.

# From pairs [n, 2] to [n, 2, 2]: entry (i, j) counts the nodes within i + 1 hops of a pair's first end and j + 1 of its
# second.
_Intersections = Callable[[Tensor], Tensor]


class Sketches:
    """Sketches of every node's 1-hop and 2-hop neighbourhoods. A neighbourhood includes its node.

    Parameters
    ----------
    links : Links
        The graph.
    seed : int
        Seeds the hashes, if the graph has more than `EXACT_NODES` nodes.
    device : torch.device or str, default "cpu"
        Where the sketches are kept and compared. They are made on the host.

    Examples
    --------
    >>> path = Links(5, np.array([(0, 1), (1, 2), (2, 3), (3, 4)]))
    >>> Sketches(path, seed=0).counts(torch.tensor([(0, 2)])).tolist()
    [[1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 1.0]]
    """

    def __init__(self, links: Links, seed: int, device: torch.device | str = "cpu") -> None:
        self.links = links
        is_exact = links.num_nodes <= EXACT_NODES
        if is_exact:
            is_absent = 1 - np.eye(links.num_nodes, dtype=np.uint8)
            own_sketches = [is_absent]
        else:
            own_sketches = _hashes_and_registers(links.num_nodes, seed)

        # Each table is [2, nodes, width], for one hop and for two.
        tables = []
        for own_sketch in own_sketches:
            one_hop = self._widened(own_sketch)
            two_hops = self._widened(one_hop)
            tables.append(np.stack([one_hop, two_hops]))

        device = torch.device(device)
        self._intersections: _Intersections
        if device.type == "cpu":
            intersect = _exact_intersections if is_exact else _estimated_intersections
            self._intersections = partial(_on_host, partial(intersect, *tables))
        elif is_exact:
            self._intersections = _exact_on_device(tables[0], device)
        else:
            self._intersections = _estimated_on_device(tables[0], tables[1], device)

        # The size of a neighbourhood is that of its intersection with itself.
        nodes = torch.arange(links.num_nodes, device=device)
        with_itself = self._intersections(torch.column_stack([nodes, nodes]))
        self._sizes = torch.stack([with_itself[:, 0, 0], with_itself[:, 1, 1]])

    def counts(self, pairs: Tensor) -> Tensor:
        """Count the nodes at each combination of distances from a pair's two ends. An end is at distance 1 from itself.

        Parameters
        ----------
        pairs : Tensor [n, 2] of int64
            Node numbers, on the sketches' device.

        Returns
        -------
        Tensor [n, 8]
            The counts for the distances (1, 1), (2, 2), (1, 2), (1, over 2) and (2, over 2). Each of the last three
            can be taken from either end, so it comes twice: the lower count, and then the higher.
        """
        intersections = self._intersections(pairs)
        within_1_1 = intersections[:, 0, 0]
        within_2_2 = intersections[:, 1, 1]
        # These have a row for each end: [2, n].
        within_1_2 = torch.stack([intersections[:, 0, 1], intersections[:, 1, 0]])
        within_1, within_2 = backend_for(pairs.device).at_ends(self._sizes, pairs)

        # Inclusion and exclusion turn "within a distance" into "at a distance".
        at_2_2 = within_2_2 - within_1_2.sum(dim=0) + within_1_1
        at_1_2 = within_1_2 - within_1_1
        at_1_far = within_1 - within_1_2
        at_2_far = within_2 - within_2_2 - within_1 + within_1_2

        columns = [within_1_1, at_2_2]
        for from_u, from_v in (at_1_2, at_1_far, at_2_far):
            columns += [torch.minimum(from_u, from_v), torch.maximum(from_u, from_v)]
        return torch.stack(columns).clamp_(min=0).T  # A difference of estimates can fall below zero.

    def _widened(self, sketch: np.ndarray) -> np.ndarray:
        """The sketches [nodes, width] of neighbourhoods that reach one hop further."""
        start, neighbor, _ = self.links.csr
        widened = sketch.copy()

        def widen_some(first: int, stop: int) -> None:
            _merge_neighbors(start, neighbor, sketch, first, stop, widened)

        in_threads(widen_some, len(sketch), _MIN_NODES_PER_THREAD)
        return widened


def _on_host(intersect: Callable[[Array, Array], None], pairs: Tensor) -> Tensor:
    ends = pairs.numpy()
    sizes = np.empty((len(ends), 2, 2), np.float32)
    in_threads(lambda first, stop: intersect(ends[first:stop], sizes[first:stop]), len(ends), _MIN_PAIRS_PER_THREAD)
    return torch.from_numpy(sizes)


def _exact_on_device(is_absent: np.ndarray, device: torch.device) -> _Intersections:
    """The graph is so small that one matrix product gives the intersections of all pairs."""
    num_nodes = is_absent.shape[1]
    is_present = 1 - torch.as_tensor(is_absent, device=device).flatten(0, 1).float()
    with full_precision(device):
        sizes = (is_present @ is_present.T).view(2, num_nodes, 2, num_nodes).permute(1, 3, 0, 2)
    return lambda pairs: sizes[pairs[:, 0], pairs[:, 1]]


def _estimated_on_device(hashes: np.ndarray, registers: np.ndarray, device: torch.device) -> _Intersections:
    """`_estimated_intersections` as torch operations."""
    hashes_of = torch.as_tensor(hashes.view(np.int32), device=device).transpose(0, 1).contiguous()
    registers_of = torch.as_tensor(registers, device=device).transpose(0, 1).contiguous()

    def of_part(pairs: Tensor) -> Tensor:
        u, v = pairs.T
        num_equal = (hashes_of[u][:, :, None] == hashes_of[v][:, None]).sum(dim=3)
        union = torch.minimum(registers_of[u][:, :, None], registers_of[v][:, None])
        num_empty = (union == _MAX_TOSSES).sum(dim=3)
        size = _BIAS_CORRECTION * _NUM_REGISTERS**2 * 2.0**_MAX_TOSSES / union.float().exp2_().sum(dim=3)
        by_empty_registers = _NUM_REGISTERS * (_NUM_REGISTERS / num_empty.float()).log()
        size = torch.where((size < _SMALL_UNION) & (num_empty > 0), by_empty_registers, size)
        return size * num_equal / _NUM_HASHES

    return lambda pairs: torch.cat([of_part(part) for part in pairs.split(_DEVICE_PAIRS_AT_ONCE)])


def _hashes_and_registers(num_nodes: int, seed: int) -> list[np.ndarray]:
    """The MinHash and HyperLogLog sketches of each node alone. Saved scores depend on the order of these draws."""
    stream = FixedStream(seed)
    tosses = np.minimum(stream.tosses(num_nodes), _MAX_TOSSES)
    register_of_node = stream.bytes(num_nodes)
    hashes = stream.words(num_nodes * _NUM_HASHES).reshape(num_nodes, _NUM_HASHES)

    registers = np.full((num_nodes, _NUM_REGISTERS), _MAX_TOSSES, np.uint8)
    registers[np.arange(num_nodes), register_of_node] = _MAX_TOSSES - tosses
    return [hashes, registers]


@kernel
def _merge_neighbors(start: Array, neighbor: Array, sketch: Array, first: int, stop: int, out: Array) -> None:
    """For the nodes from `first` to `stop`, merge their neighbours' rows of `sketch` into their own rows of `out`."""
    for node in range(first, stop):
        merged = out[node]
        for other in neighbor[start[node] : start[node + 1]]:
            other_row = sketch[other]
            for column in range(len(merged)):
                merged[column] = min(merged[column], other_row[column])


@kernel
def _exact_intersections(is_absent: Array, pairs: Array, out: Array) -> None:
    """A row of `is_absent` has a 1 for each node that is not in the neighbourhood."""
    for row in range(len(pairs)):
        u = pairs[row, 0]
        v = pairs[row, 1]
        for u_reach in range(2):
            for v_reach in range(2):
                absent_at_u = is_absent[u_reach, u]
                absent_at_v = is_absent[v_reach, v]
                # A narrow counter lets the compiler handle many columns in one instruction.
                num_absent = np.uint16(0)
                for node in range(len(absent_at_u)):
                    num_absent = np.uint16(num_absent + (absent_at_u[node] | absent_at_v[node]))
                out[row, u_reach, v_reach] = len(absent_at_u) - num_absent


@kernel
def _estimated_intersections(hashes: Array, registers: Array, pairs: Array, out: Array) -> None:
    """The share of equal MinHash values estimates the intersection's share of the union."""
    for row in range(len(pairs)):
        u = pairs[row, 0]
        v = pairs[row, 1]
        for u_reach in range(2):
            for v_reach in range(2):
                num_equal = _count_equal(hashes[u_reach, u], hashes[v_reach, v])
                if num_equal:
                    union_size = _union_size(registers[u_reach, u], registers[v_reach, v])
                    out[row, u_reach, v_reach] = union_size * num_equal / _NUM_HASHES
                else:
                    out[row, u_reach, v_reach] = 0


@kernel
def _count_equal(first: Array, second: Array) -> int:
    num_equal = 0
    for column in range(len(first)):
        if first[column] == second[column]:
            num_equal += 1
    return num_equal


@kernel
def _union_size(first: Array, second: Array) -> float:
    """HyperLogLog's estimate from two rows of registers. It rests on the sum of 2^-tosses over the registers."""
    scaled_sum = 0  # That sum times 2^_MAX_TOSSES, which is a whole number.
    num_empty = 0
    for column in range(len(first)):
        register = min(first[column], second[column])
        scaled_sum += 1 << int(register)
        if register == _MAX_TOSSES:
            num_empty += 1
    size = _BIAS_CORRECTION * _NUM_REGISTERS**2 * 2.0**_MAX_TOSSES / scaled_sum
    if size < _SMALL_UNION and num_empty:
        return _NUM_REGISTERS * np.log(_NUM_REGISTERS / num_empty)
    return size
