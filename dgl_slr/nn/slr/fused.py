"""The readout of one graph as a single kernel, for scoring on the CPU without gradients.

`readout.py` defines what is computed, and the tests compare the two. Here a tile of pairs goes through all layers
while it is in the fastest cache, and the GIL is released throughout.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import CACHE_LINE, Array, aligned_zeros, kernel, prefetch
from dgl_slr._vectors import load, store, total, zeros
from dgl_slr.nn.slr.readout import PRODUCT_FEATS, Readout, States
from dgl_slr.pairs.encoder import PairInputs

WIDTH = 32  # A layer's outputs are worked out this many at a time.
TILE = 32  # In pairs.
_ROWS = 4  # This many pairs share each load of the weights.
_AHEAD = 16  # The sides of a triangle are asked for this many triangles before they are read.


class GraphArrays(NamedTuple):
    """The fields of `readout.States` that a pair reads."""

    summands: Array  # [nodes, 2 or 3, 2 hidden]
    factors: Array  # [nodes, 16]
    sides: Array  # [links, 16]


class PairArrays(NamedTuple):
    """The fields of `PairInputs`."""

    ends: Array  # [pairs, 2]
    encoding: Array  # [pair columns, pairs]
    orders: Array  # [1 or 2, pairs] By degree, and by role if there are roles.
    owner: Array  # [triangles] Ascending.
    sides: Array  # [2, triangles]


class Layer(NamedTuple):
    """silu(inputs @ weight + shift)."""

    weight: Array  # [inputs, outputs]
    shift: Array  # [outputs]


class HeadArrays(NamedTuple):
    """The weights, with the graph's modulation worked in."""

    mean: Array  # [pair columns]
    scale: Array  # [pair columns]
    summand_scale: Array  # [2 hidden]
    first: Layer  # Its inputs are the product of the ends, that of the triangles, and the encoding.
    second: Layer
    out: Array  # [hidden]
    direct: Array  # [pair columns]
    bias: Array  # [1]


class Tile(NamedTuple):
    """Scratch space for `TILE` pairs."""

    factors: Array  # [TILE, 16]
    triangles: Array  # [TILE, 16]
    encoding: Array  # [pair columns, TILE]
    first: Array  # [TILE, 2 hidden]
    second: Array  # [TILE, hidden]
    direct: Array  # [TILE]


class FusedReadout:
    """A readout and one graph's states, as they are now. Several threads may call it at once.

    Parameters
    ----------
    readout : Readout
        One for which `applies` holds.
    states : States
        What it has made of the graph.
    """

    def __init__(self, readout: Readout, states: States) -> None:
        self._states = states
        self._graph = GraphArrays(_array(states.summands), _array(states.factors), _array(states.sides))
        head = readout.head
        modulation = states.modulation[0].split(head.modulation_sizes)
        first_scale, first_shift, second_scale, second_shift, out_change, bias = modulation
        first_weight = torch.cat([readout.products.weight, head.encoding.weight], dim=1)
        self._head = HeadArrays(
            mean=_array(head.standardize.mean),
            scale=_array(head.standardize.scale),
            summand_scale=_array(1 + first_scale),
            first=_layer(first_weight, head.encoding.bias, 1 + first_scale, first_shift),
            second=_layer(head.hidden.weight, head.hidden.bias, 1 + second_scale, second_shift),
            out=_array(head.out.weight[0] + out_change),
            direct=_array(head.direct.weight[0]),
            bias=_array(head.out.bias + bias),
        )

    @staticmethod
    def applies(readout: Readout, states: States) -> bool:
        """Whether the kernel can stand in for this readout, in the present gradient mode."""
        weight = readout.head.out.weight
        is_plain = weight.device.type == "cpu" and weight.dtype == torch.float32 and not torch.is_grad_enabled()
        return is_plain and weight.shape[1] % WIDTH == 0 and len(states.modulation) == 1

    def __call__(self, pairs: PairInputs) -> Tensor:
        """The logits [pairs], for the output of a `PairEncoder`."""
        orders = torch.stack(self._states.orders(pairs))
        inputs = PairArrays(*map(_array, (pairs.ends, pairs.encoding.T, orders, pairs.owner, pairs.sides)))
        hidden_feats = len(self._head.out)
        tile = Tile(
            factors=aligned_zeros((TILE, PRODUCT_FEATS)),
            triangles=aligned_zeros((TILE, PRODUCT_FEATS)),
            encoding=aligned_zeros((len(self._head.direct), TILE)),
            first=aligned_zeros((TILE, 2 * hidden_feats)),
            second=aligned_zeros((TILE, hidden_feats)),
            direct=np.zeros(TILE, np.float32),
        )
        logits = np.empty(len(inputs.ends), np.float32)
        _score(self._graph, inputs, self._head, tile, logits)
        return torch.from_numpy(logits)


def _array(tensor: Tensor) -> Array:
    return tensor.contiguous().numpy(force=True)


def _layer(weight: Tensor, bias: Tensor, scale: Tensor, shift: Tensor) -> Layer:
    return Layer(_array(weight.T * scale), _array(shift + scale * bias))


@kernel
def _score(graph: GraphArrays, pairs: PairArrays, head: HeadArrays, tile: Tile, logits: Array) -> None:
    """Write the logit of each pair. In the last tile, the rows past the last pair are computed and ignored."""
    of_factors = head.first.weight[:PRODUCT_FEATS]
    of_triangles = head.first.weight[PRODUCT_FEATS : 2 * PRODUCT_FEATS]
    of_encoding = head.first.weight[2 * PRODUCT_FEATS :]
    hidden_feats = len(head.out)
    triangle = np.int64(0)
    for first in range(0, len(logits), TILE):
        size = min(TILE, len(logits) - first)
        _read_ends(graph, pairs, head, first, size, tile)
        _read_encoding(pairs.encoding, head, first, size, tile)
        triangle, has_triangles = _read_triangles(graph.sides, pairs, triangle, first + size, tile.triangles)
        for row in range(0, TILE, _ROWS):
            # Asked for a few at a time, the next tile's rows arrive while this one is computed.
            for ahead in range(first + TILE + row, min(first + TILE + row + _ROWS, len(logits))):
                _prefetch_node(graph.summands, graph.factors, pairs.ends[ahead, 1])
            _add_product(tile.factors, row, PRODUCT_FEATS, 1, of_factors, tile.first)
            if has_triangles >> row & (2**_ROWS - 1):
                _add_product(tile.triangles, row, PRODUCT_FEATS, 1, of_triangles, tile.first)
            _add_product(tile.encoding, row, 1, TILE, of_encoding, tile.first)
        _activate(tile.first)

        for row in range(TILE):
            for column in range(0, hidden_feats, WIDTH):
                store(tile.second, row * hidden_feats + column, load(head.second.shift, column, WIDTH))
        for row in range(0, TILE, _ROWS):
            _add_product(tile.first, row, 2 * hidden_feats, 1, head.second.weight, tile.second)
        _activate(tile.second)

        for row in range(size):
            products = zeros(logits, WIDTH)
            for column in range(0, hidden_feats, WIDTH):
                products += load(tile.second, row * hidden_feats + column, WIDTH) * load(head.out, column, WIDTH)
            logits[first + row] = total(products) + tile.direct[row] + head.bias[0]


@kernel
def _prefetch_node(summands: Array, factors: Array, node: int) -> None:
    node_size = summands.shape[1] * summands.shape[2]
    for place in range(0, node_size, CACHE_LINE):
        prefetch(summands, node * node_size + place)
    prefetch(factors, node * PRODUCT_FEATS)


@kernel
def _read_ends(graph: GraphArrays, pairs: PairArrays, head: HeadArrays, first: int, size: int, tile: Tile) -> None:
    """Start the first layer from the summands of each pair's ends, and multiply their factors."""
    summands = graph.summands
    _, num_parts, width = summands.shape
    node_size = num_parts * width
    for row in range(size):
        pair = first + row
        u, v = pairs.ends[pair, 0], pairs.ends[pair, 1]
        for column in range(0, width, WIDTH):
            at_u = u * node_size + column
            at_v = v * node_size + column
            read = load(summands, at_u, WIDTH) + load(summands, at_v, WIDTH)
            for part in range(1, num_parts):
                difference = load(summands, at_u + part * width, WIDTH) - load(summands, at_v + part * width, WIDTH)
                read += difference * pairs.orders[part - 1, pair]
            read = read * load(head.summand_scale, column, WIDTH) + load(head.first.shift, column, WIDTH)
            store(tile.first, row * width + column, read)
        of_u = load(graph.factors, u * PRODUCT_FEATS, PRODUCT_FEATS)
        of_v = load(graph.factors, v * PRODUCT_FEATS, PRODUCT_FEATS)
        store(tile.factors, row * PRODUCT_FEATS, of_u * of_v)


@kernel
def _read_triangles(sides: Array, pairs: PairArrays, triangle: int, stop: int, out: Array) -> tuple[int, int]:
    """Sum the triangles from `triangle` on whose pairs lie before `stop`.

    Returns the next triangle, and a number with a bit for each row of the tile that has any.
    """
    num_triangles = len(pairs.owner)
    if triangle == num_triangles or pairs.owner[triangle] >= stop:
        return triangle, 0
    out.fill(0)
    has_triangles = 0
    while triangle < num_triangles and pairs.owner[triangle] < stop:
        ahead = min(triangle + _AHEAD, num_triangles - 1)
        prefetch(sides, pairs.sides[0, ahead] * PRODUCT_FEATS)
        prefetch(sides, pairs.sides[1, ahead] * PRODUCT_FEATS)
        first_side = load(sides, pairs.sides[0, triangle] * PRODUCT_FEATS, PRODUCT_FEATS)
        second_side = load(sides, pairs.sides[1, triangle] * PRODUCT_FEATS, PRODUCT_FEATS)
        row = pairs.owner[triangle] % TILE
        has_triangles |= 1 << row
        place = row * PRODUCT_FEATS
        store(out, place, load(out, place, PRODUCT_FEATS) + first_side * second_side)
        triangle += 1
    sums = out.reshape(out.size)
    for place in range(len(sums)):
        sums[place] /= np.sqrt(np.float32(1) + abs(sums[place]))
    return triangle, has_triangles


@kernel
def _read_encoding(encoding: Array, head: HeadArrays, first: int, size: int, tile: Tile) -> None:
    """Standardise the tile's encoding, and work out what it adds to the logits directly."""
    num_columns, num_pairs = encoding.shape
    direct = zeros(encoding, TILE)
    for column in range(num_columns):
        place = column * num_pairs + first
        for ahead in range(2 * TILE, 3 * TILE, CACHE_LINE):
            prefetch(encoding, place + ahead)
        if size == TILE:
            values = load(encoding, place, TILE)
        else:
            for row in range(size):
                tile.encoding[column, row] = encoding[column, first + row]
            values = load(tile.encoding, column * TILE, TILE)
        values = (values - head.mean[column]) * head.scale[column]
        store(tile.encoding, column * TILE, values)
        direct += values * head.direct[column]
    store(tile.direct, 0, direct)


@kernel
def _add_product(inputs: Array, row: int, row_step: int, column_step: int, weight: Array, out: Array) -> None:
    """out += inputs @ weight, for the four rows from `row` on, whose sums stay in registers.

    The steps say how far apart the rows and the columns of `inputs` lie.
    """
    num_inputs, width = weight.shape
    for column in range(0, width, WIDTH):
        place = row * width + column
        sum0 = load(out, place, WIDTH)
        sum1 = load(out, place + width, WIDTH)
        sum2 = load(out, place + 2 * width, WIDTH)
        sum3 = load(out, place + 3 * width, WIDTH)
        for number in range(num_inputs):
            weights = load(weight, number * width + column, WIDTH)
            source = row * row_step + number * column_step
            sum0 += weights * inputs.flat[np.uint64(source)]
            sum1 += weights * inputs.flat[np.uint64(source + row_step)]
            sum2 += weights * inputs.flat[np.uint64(source + 2 * row_step)]
            sum3 += weights * inputs.flat[np.uint64(source + 3 * row_step)]
        store(out, place, sum0)
        store(out, place + width, sum1)
        store(out, place + 2 * width, sum2)
        store(out, place + 3 * width, sum3)


@kernel
def _activate(rows: Array) -> None:
    """Apply SiLU in place."""
    values = rows.reshape(rows.size)
    for place in range(len(values)):
        values[place] /= np.float32(1) + _exp(-values[place])


@kernel
def _exp(x: np.float32) -> np.float32:
    """The exponential function in plain arithmetic, so that a loop over it is vectorised, as one over `np.exp` is not.

    With x = n ln 2 + r, it is 2ⁿ times a short series in r. The argument is clipped to what a float32 can hold.
    """
    x = x if x > np.float32(-80) else np.float32(-80)
    x = x if x < np.float32(80) else np.float32(80)
    n = np.floor(x * np.float32(1 / np.log(2)) + np.float32(0.5))
    r = x - n * np.float32(np.log(2))
    series = np.float32(1 / 120) + r * np.float32(1 / 720)
    series = np.float32(1 / 24) + r * series
    series = np.float32(1 / 6) + r * series
    series = np.float32(1 / 2) + r * series
    series = np.float32(1) + r * series
    series = np.float32(1) + r * series
    power_of_two = np.int32((np.int32(n) + 127) << 23).view(np.float32)  # n becomes the float's exponent.
    return series * power_of_two
