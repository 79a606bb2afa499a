"""The readout of one graph as a single kernel, for scoring on the CPU without gradients.

`readout.py` defines what is computed, and the tests compare the two. Here a tile of pairs goes through all layers
while it is in the fastest cache, and the GIL is released throughout.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import CACHE_LINE, Array, kernel, prefetch
from dgl_slr._vectors import load, store, total, zeros
from dgl_slr.nn.slr.readout import PRODUCT_FEATS, Readout, States
from dgl_slr.pairs.encoder import PairInputs

WIDTH = 32  # A layer's outputs are worked out this many at a time.
TILE = 32  # In pairs.
_AHEAD = 8  # Rows are asked for this many pairs or triangles before they are read.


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
    """silu((inputs @ weight) * scale + shift)."""

    weight: Array  # [inputs, outputs]
    scale: Array  # [outputs]
    shift: Array  # [outputs]


class HeadArrays(NamedTuple):
    """The weights, with the graph's modulation worked in."""

    mean: Array  # [pair columns]
    scale: Array  # [pair columns]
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
            factors=_aligned_zeros(TILE, PRODUCT_FEATS),
            triangles=_aligned_zeros(TILE, PRODUCT_FEATS),
            encoding=_aligned_zeros(len(self._head.direct), TILE),
            first=_aligned_zeros(TILE, 2 * hidden_feats),
            second=_aligned_zeros(TILE, hidden_feats),
            direct=np.zeros(TILE, np.float32),
        )
        logits = np.empty(len(inputs.ends), np.float32)
        _score(self._graph, inputs, self._head, tile, logits)
        return torch.from_numpy(logits)


def _array(tensor: Tensor) -> Array:
    return tensor.contiguous().numpy(force=True)


def _layer(weight: Tensor, bias: Tensor, scale: Tensor, shift: Tensor) -> Layer:
    return Layer(_array(weight.T), _array(scale), _array(shift + scale * bias))


def _aligned_zeros(*shape: int) -> Array:
    """Unlike NumPy, torch starts an array at a cache line, so that no vector straddles two."""
    return torch.zeros(shape, dtype=torch.float32).numpy()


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
        _read_ends(graph, pairs, first, size, tile)
        _add_product(tile.factors, PRODUCT_FEATS, 1, of_factors, tile.first)
        if triangle < len(pairs.owner) and pairs.owner[triangle] < first + size:
            triangle = _read_triangles(graph.sides, pairs, triangle, first + size, tile.triangles)
            _add_product(tile.triangles, PRODUCT_FEATS, 1, of_triangles, tile.first)
        _read_encoding(pairs.encoding, head, first, size, tile)
        _add_product(tile.encoding, 1, TILE, of_encoding, tile.first)
        _activate(tile.first, head.first)

        tile.second.fill(0)
        _add_product(tile.first, 2 * hidden_feats, 1, head.second.weight, tile.second)
        _activate(tile.second, head.second)

        for row in range(size):
            products = zeros(logits, WIDTH)
            for column in range(0, hidden_feats, WIDTH):
                products += load(tile.second, row * hidden_feats + column, WIDTH) * load(head.out, column, WIDTH)
            logits[first + row] = total(products) + tile.direct[row] + head.bias[0]


@kernel
def _read_ends(graph: GraphArrays, pairs: PairArrays, first: int, size: int, tile: Tile) -> None:
    """Start the first layer from the summands of each pair's ends, and multiply their factors."""
    summands = graph.summands
    _, num_parts, width = summands.shape
    node_size = num_parts * width
    for row in range(size):
        pair = first + row
        ahead = pairs.ends[min(pair + _AHEAD, len(pairs.ends) - 1), 1]
        for place in range(0, node_size, CACHE_LINE):
            prefetch(summands, ahead * node_size + place)
        prefetch(graph.factors, ahead * PRODUCT_FEATS)

        u, v = pairs.ends[pair, 0], pairs.ends[pair, 1]
        for column in range(0, width, WIDTH):
            at_u = u * node_size + column
            at_v = v * node_size + column
            read = load(summands, at_u, WIDTH) + load(summands, at_v, WIDTH)
            for part in range(1, num_parts):
                difference = load(summands, at_u + part * width, WIDTH) - load(summands, at_v + part * width, WIDTH)
                read += difference * pairs.orders[part - 1, pair]
            store(tile.first, row * width + column, read)
        of_u = load(graph.factors, u * PRODUCT_FEATS, PRODUCT_FEATS)
        of_v = load(graph.factors, v * PRODUCT_FEATS, PRODUCT_FEATS)
        store(tile.factors, row * PRODUCT_FEATS, of_u * of_v)


@kernel
def _read_triangles(sides: Array, pairs: PairArrays, triangle: int, stop: int, out: Array) -> int:
    """Sum the triangles from `triangle` on whose pairs lie before `stop`, and return the next triangle."""
    out.fill(0)
    num_triangles = len(pairs.owner)
    while triangle < num_triangles and pairs.owner[triangle] < stop:
        ahead = min(triangle + _AHEAD, num_triangles - 1)
        prefetch(sides, pairs.sides[0, ahead] * PRODUCT_FEATS)
        prefetch(sides, pairs.sides[1, ahead] * PRODUCT_FEATS)
        first_side = load(sides, pairs.sides[0, triangle] * PRODUCT_FEATS, PRODUCT_FEATS)
        second_side = load(sides, pairs.sides[1, triangle] * PRODUCT_FEATS, PRODUCT_FEATS)
        place = pairs.owner[triangle] % TILE * PRODUCT_FEATS
        store(out, place, load(out, place, PRODUCT_FEATS) + first_side * second_side)
        triangle += 1
    sums = out.reshape(out.size)
    for place in range(len(sums)):
        sums[place] /= np.sqrt(np.float32(1) + abs(sums[place]))
    return triangle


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
def _add_product(inputs: Array, row_step: int, column_step: int, weight: Array, out: Array) -> None:
    """out += inputs @ weight. The steps say how far apart the rows and the columns of `inputs` lie.

    Four rows share each load of the weights, and their sums stay in registers.
    """
    flat = inputs.reshape(inputs.size)
    num_inputs, width = weight.shape
    for row in range(0, TILE, 4):
        for column in range(0, width, WIDTH):
            place = row * width + column
            sum0 = load(out, place, WIDTH)
            sum1 = load(out, place + width, WIDTH)
            sum2 = load(out, place + 2 * width, WIDTH)
            sum3 = load(out, place + 3 * width, WIDTH)
            for number in range(num_inputs):
                weights = load(weight, number * width + column, WIDTH)
                source = row * row_step + number * column_step
                sum0 += weights * flat[np.uint64(source)]
                sum1 += weights * flat[np.uint64(source + row_step)]
                sum2 += weights * flat[np.uint64(source + 2 * row_step)]
                sum3 += weights * flat[np.uint64(source + 3 * row_step)]
            store(out, place, sum0)
            store(out, place + width, sum1)
            store(out, place + 2 * width, sum2)
            store(out, place + 3 * width, sum3)


@kernel
def _activate(rows: Array, layer: Layer) -> None:
    """Scale and shift the rows, and apply SiLU, in place."""
    width = rows.shape[1]
    for column in range(0, width, WIDTH):
        scale = load(layer.scale, column, WIDTH)
        shift = load(layer.shift, column, WIDTH)
        for row in range(TILE):
            place = row * width + column
            store(rows, place, load(rows, place, WIDTH) * scale + shift)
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
