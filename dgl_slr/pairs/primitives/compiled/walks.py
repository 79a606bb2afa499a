"""The primitives that take short random walks, and that let the walks of two nodes meet."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import CACHE_LINE, Array, in_threads, kernel, prefetch
from dgl_slr._vectors import as_floats, load, store, zeros
from dgl_slr.pairs.primitives.rows import SparseRows
from dgl_slr.pairs.primitives.walks import CERTAIN, LARGEST_CODE, NUM_KEPT, SPREAD, WalkTable

_BUFFER_ENTRIES = 2**16  # Rows are gathered in a buffer of about this size, which fits the cache.
_PART_ENTRIES = 2**23  # Arrays of this size go back to the system when they are freed, which smaller ones may not.
_SHARED_AT_ONCE = 2048
_PAIRS_AHEAD = 4  # A row's nodes are asked for this many pairs before they are read.
_FOUR_ROWS = 4 * NUM_KEPT
_ONE = np.uint64(1)  # numba would make a float of an unsigned number and a plain 1.


@kernel
def _walk(
    start: Array,
    neighbor: Array,
    source: int,
    hidden: int,
    threshold: int,
    masses: Array,
    lists: Array,
    nodes: Array,
    values: Array,
) -> np.int64:
    """Write the entries of `source`, ignoring its link to `hidden` (or -1), and return their number."""
    mass = masses[0]
    front_mass = masses[1]
    slot = lists[0]  # One more than a node's row in the output, or 0.
    front = lists[1]
    reached = lists[2]
    front[0] = source
    front_mass[0] = CERTAIN
    front_size = _ONE
    num_entries = np.uint64(0)
    for step in range(NUM_KEPT + 1):
        # The loops write every candidate and count only those that stay, which avoids unpredictable branches.
        num_reached = np.uint64(0)
        for place in range(front_size):
            node = front[place]
            first, stop = start[node], start[node + _ONE]
            barred = -1
            if hidden >= 0 and node == source:
                barred = hidden
            elif node == hidden:
                barred = source
            share = np.int64(np.uint64(front_mass[place]) // np.uint64(max(stop - first - (barred >= 0), 1)))
            if share < threshold // SPREAD:
                continue
            for entry in range(first, stop):
                other = neighbor[np.uint64(entry)]
                if other != barred:
                    before = mass[other]
                    mass[other] = before + share
                    reached[num_reached] = other
                    num_reached += np.uint64(before == 0)

        least_mass = threshold if step else 0
        front_size = np.uint64(0)
        for place in range(num_reached):
            node = reached[place]
            arrived = mass[node]
            mass[node] = 0
            front[front_size] = node
            front_mass[front_size] = arrived
            front_size += np.uint64(arrived >= least_mass)
        if step == 0:
            continue

        for place in range(front_size):
            node = front[place]
            is_new = slot[node] == 0
            nodes[num_entries] = node
            num_entries += np.uint64(is_new)
            row = num_entries if is_new else np.uint64(slot[node])
            slot[node] = row
            degree = start[node + _ONE] - start[node] - (hidden >= 0 and (node == source) | (node == hidden))
            values[row - _ONE, step - 1] = front_mass[place] / (CERTAIN * np.sqrt(degree))
    for place in range(num_entries):
        slot[nodes[place]] = 0
    return np.int64(num_entries)


@kernel
def _walk_from(
    start: Array,
    neighbor: Array,
    sources: Array,
    hidden: Array,
    threshold: int,
    masses: Array,
    lists: Array,
    nodes: Array,
    values: Array,
    sizes: Array,
) -> int:
    """Walk from one source after another until the buffer is full, and return how many are done."""
    used = 0
    for row in range(len(sources)):
        if used >= _BUFFER_ENTRIES:
            return row
        source = sources[row]
        sizes[row] = _walk(start, neighbor, source, hidden[row], threshold, masses, lists, nodes[used:], values[used:])
        used += sizes[row]
    return len(sources)


@kernel
def _encode(values: Array, codes: Array) -> None:
    """Turn flat values into their codes, and leave zeros in their place."""
    for place in range(len(values)):
        root = np.sqrt(np.sqrt(np.sqrt(values[place])))
        codes[place] = np.int32(root * np.float32(LARGEST_CODE) + np.float32(0.5))
        values[place] = 0


def walk_table(adjacency: SparseRows, sources: Tensor, hidden: Tensor, resolution: int) -> WalkTable:
    """Walk from each of `sources` [n], and drop each probability under `1 / resolution`.

    The walk from `sources[i]` never uses that node's link to `hidden[i]`, which is -1 if no link is hidden.
    """
    num_nodes = adjacency.num_columns
    sizes = np.zeros(len(sources), np.int64)
    threshold = CERTAIN // resolution
    longest_row = min(NUM_KEPT * (resolution + 1), num_nodes) + 1

    def work(first: int, stop: int) -> list[tuple[Array, Array]]:
        masses = np.zeros((2, num_nodes + 1), np.int64)
        lists = np.zeros((3, num_nodes + 1), np.uint32)
        values = np.zeros((_BUFFER_ENTRIES + longest_row, NUM_KEPT), np.float32)
        parts = []
        while first < stop:
            room = min(_PART_ENTRIES + len(values), (stop - first) * longest_row)
            nodes = np.empty(room, np.uint32)
            codes = np.empty((room, NUM_KEPT), np.uint16)
            used = 0
            while first < stop and used < _PART_ENTRIES:
                rest = sources.numpy()[first:stop], hidden.numpy()[first:stop]
                out = nodes[used:], values, sizes[first:stop]
                done = _walk_from(*adjacency.arrays, *rest, threshold, masses, lists, *out)
                num_new = int(sizes[first : first + done].sum())
                _encode(values[:num_new].ravel(), codes[used : used + num_new].ravel())
                used += num_new
                first += done
            # A slice would keep all the unused room allocated. No view of these arrays is read again.
            nodes.resize(used, refcheck=False)
            codes.resize((used, NUM_KEPT), refcheck=False)
            parts.append((nodes, codes))
        return parts

    parts = [part for of_thread in in_threads(work, len(sources), 64) for part in of_thread]
    start = np.concatenate([[0], sizes.cumsum()])
    all_nodes = np.empty(start[-1], np.int32)
    all_codes = np.empty((start[-1], NUM_KEPT), np.int16)
    # Each part is freed once it is copied, so the table is never in memory twice.
    stop = start[-1]
    while parts:
        nodes, codes = parts.pop()
        all_nodes[stop - len(nodes) : stop] = nodes.view(np.int32)
        all_codes[stop - len(nodes) : stop] = codes.view(np.int16)
        stop -= len(nodes)
    rows = SparseRows(torch.from_numpy(start), torch.from_numpy(all_nodes), num_nodes)
    return WalkTable(rows, torch.from_numpy(all_codes))


@kernel
def _values(codes: Array) -> Array:
    """From a vector of codes to the vector of their values."""
    root = as_floats(codes) * np.float32(1 / LARGEST_CODE)
    square = root * root
    fourth_power = square * square
    return fourth_power * fourth_power


@kernel
def _decode(codes: Array, first: int, stop: int, out: Array) -> None:
    """Write the values of the entries from `first` to `stop` into the rows of `out` from 1 on, four rows at a time."""
    last_of_fours = stop - (stop - first) % 4
    for entry in range(first, last_of_fours, 4):
        store(out, NUM_KEPT * (entry - first + 1), _values(load(codes, NUM_KEPT * entry, _FOUR_ROWS)))
    for entry in range(last_of_fours, stop):
        store(out, NUM_KEPT * (entry - first + 1), _values(load(codes, NUM_KEPT * entry, NUM_KEPT)))


@kernel
def _walk_products(
    start: Array, column: Array, codes: Array, pairs: Array, slot: Array, own: Array, shared: Array, out: Array
) -> None:
    """The shared entries of several pairs are listed first, and summed afterwards, when their codes have arrived.

    `own` holds the values of the first node's entries from row 1 on, and `slot` each node's row there, or 0.
    """
    places = shared[0]
    stops = shared[1]
    sums = np.empty((3, NUM_KEPT), np.float32)
    last_pair = len(pairs) - 1
    pair = 0
    while pair <= last_pair:
        u = pairs[pair, 0]
        low, high = start[u], start[u + 1]
        for entry in range(low, high):
            slot[column[np.uint64(entry)]] = entry - low + 1
        _decode(codes, low, high, own)

        while pair <= last_pair and pairs[pair, 0] == u:
            first_pair = pair
            count = np.uint64(0)
            while pair <= last_pair and pairs[pair, 0] == u and np.int64(count) + pair - first_pair < _SHARED_AT_ONCE:
                prefetch(start, pairs[min(pair + 3 * _PAIRS_AHEAD, last_pair), 1])
                ahead = start[np.uint64(pairs[min(pair + _PAIRS_AHEAD, last_pair), 1])]
                for line in range(8):
                    prefetch(column, ahead + line * CACHE_LINE)
                v = np.uint64(pairs[pair, 1])
                first_of_pair = count
                for entry in range(start[v], start[v + _ONE]):
                    # Always writing, and counting only a hit, avoids a branch that could not be predicted.
                    places[count] = entry
                    count += np.uint64(slot[column[np.uint64(entry)]] != 0)
                for number in range(first_of_pair, count):
                    prefetch(codes, NUM_KEPT * places[number])
                stops[pair - first_pair] = count
                pair += 1

            first = 0
            for done in range(first_pair, pair):
                level = before = after = zeros(own, NUM_KEPT)
                for number in range(first, stops[done - first_pair]):
                    entry = places[np.uint64(number)]
                    of_v = _values(load(codes, NUM_KEPT * entry, NUM_KEPT))
                    at_u = NUM_KEPT * np.int64(slot[column[np.uint64(entry)]])
                    # Loading one place off sets each step of v beside the step before or after of u.
                    level += of_v * load(own, at_u, NUM_KEPT)
                    before += of_v * load(own, at_u - 1, NUM_KEPT)
                    after += of_v * load(own, at_u + 1, NUM_KEPT)
                first = stops[done - first_pair]
                store(sums, 0, level)
                store(sums, NUM_KEPT, before)
                store(sums, 2 * NUM_KEPT, after)
                for step in range(NUM_KEPT):
                    out[2 * step, done] = sums[0, step]
                for step in range(NUM_KEPT - 1):
                    out[2 * step + 1, done] = (sums[1, step + 1] + sums[2, step]) * np.float32(0.5)

        for entry in range(low, high):
            slot[column[np.uint64(entry)]] = 0


def walk_products(table: WalkTable, pairs: Tensor) -> Tensor:
    """Inner products of each pair's two rows of the table, shape [7, n].

    Row 2i of the result takes both rows after i + 2 steps. Row 2i + 1 takes one of them a step further, and is the
    mean of the two ways to do so.
    """
    rows = table.rows
    codes = table.codes.numpy().view(np.uint16)
    ends = pairs.numpy()

    def work(first: int, stop: int) -> Array:
        out = np.empty((2 * NUM_KEPT - 1, stop - first), np.float32)
        slot = np.zeros(rows.num_columns, np.uint16 if rows.longest < 2**16 else np.uint32)
        own = np.zeros((rows.longest + 2, NUM_KEPT), np.float32)
        shared = np.empty((2, _SHARED_AT_ONCE + rows.longest + 1), np.int64)
        _walk_products(*rows.arrays, codes, ends[first:stop], slot, own, shared, out)
        return out

    parts = in_threads(work, len(ends), 16384)
    return torch.from_numpy(parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1))
