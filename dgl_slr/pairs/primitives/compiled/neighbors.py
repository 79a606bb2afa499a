"""The primitives on sparse rows of neighbours."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import Array, aligned_zeros, kernel, prefetch
from dgl_slr._vectors import load, store, zeros
from dgl_slr.graph.paths import group_pairs
from dgl_slr.pairs.primitives.rows import SharedEntries, SparseRows

_SEARCH_COST = 16  # A binary search costs about as much as scanning this many entries.
_LONG_ROW = 256  # A shorter row is always scanned.
_AHEAD = 4  # A row is asked for this many pairs before it is read.


@kernel
def _search(start: Array, column: Array, row: int, wanted: int) -> int:
    """The place of `wanted` in a sorted row, or -1."""
    place = start[row]
    remaining = start[row + 1] - place
    if remaining == 0:
        return -1
    while remaining > 1:
        half = remaining >> 1
        # This compiles to a conditional move. A branch here could not be predicted.
        place = place + half if column[np.uint64(place + half)] <= wanted else place
        remaining -= half
    return place if column[np.uint64(place)] == wanted else -1


@kernel
def _find(start: Array, column: Array, pairs: Array, mark: Array, out: Array) -> None:
    """A row is spread over `mark` for a long run of pairs, and searched for a short one."""
    first = 0
    while first < len(pairs):
        row = pairs[first, 0]
        stop = first + 1
        while stop < len(pairs) and pairs[stop, 0] == row:
            stop += 1
        low, high = start[row], start[row + 1]
        if high - low > _SEARCH_COST * (stop - first):
            for pair in range(first, stop):
                out[pair] = _search(start, column, row, pairs[pair, 1])
        else:
            # An earlier row's marks need no clearing, since their places lie outside this row.
            for place in range(low, high):
                mark[column[np.uint64(place)]] = place + 1
            for pair in range(first, stop):
                marked = np.int64(mark[np.uint64(pairs[pair, 1])]) - 1
                out[pair] = marked if (low <= marked) & (marked < high) else -1
        first = stop


def find(rows: SparseRows, pairs: Tensor) -> Tensor:
    """The place of each entry (row, column) among sorted rows, or -1. `pairs` is [n, 2], and the result [n]."""
    out = np.empty(len(pairs), np.int64)
    _find(*rows.arrays, pairs.numpy(), np.zeros(rows.num_columns, np.uint32), out)
    return torch.from_numpy(out)


@kernel
def _is_lopsided(first_length: int, second_length: int) -> bool:
    """Whether the second row is a hub's, and so much longer than the first that it should not be scanned."""
    return second_length > _LONG_ROW and second_length > _SEARCH_COST * first_length


@kernel
def _intersect(
    left_start: Array,
    left_column: Array,
    right_start: Array,
    right_column: Array,
    right_is_sorted: bool,
    pairs: Array,
    first_pair: int,
    mark: Array,
    out: Array,
) -> tuple[int, np.int64]:
    """Fill the rows of `out` with the fields of `SharedEntries`, from `first_pair` on while there is room.

    Returns the first pair that is not done, and the number of entries. `mark` holds zeros before and after.
    """
    owner, left, right = out[0], out[1], out[2]
    last_pair = len(pairs) - 1
    count = np.uint64(0)
    pair = first_pair
    has_room = True
    while pair <= last_pair and has_room:
        u = pairs[pair, 0]
        low, high = left_start[u], left_start[u + 1]
        for place in range(low, high):
            mark[left_column[np.uint64(place)]] = place - low + 1

        first_of_run = count
        while pair <= last_pair and pairs[pair, 0] == u:
            prefetch(right_column, right_start[np.uint64(pairs[min(pair + _AHEAD, last_pair), 1])])
            v = pairs[pair, 1]
            first, stop = right_start[np.uint64(v)], right_start[np.uint64(v + 1)]
            has_room = np.int64(count) + min(high - low, stop - first) < len(right)
            if not has_room:
                break
            # Always writing, and counting only a hit, avoids a branch that could not be predicted.
            if right_is_sorted and _is_lopsided(high - low, stop - first):
                for place in range(low, high):
                    found = _search(right_start, right_column, v, left_column[place])
                    owner[count] = pair
                    right[count] = found
                    count += np.uint64(found >= 0)
            else:
                for place in range(first, stop):
                    owner[count] = pair
                    right[count] = place
                    count += np.uint64(mark[right_column[np.uint64(place)]] != 0)
            pair += 1

        for entry in range(first_of_run, count):
            left[entry] = low + mark[right_column[np.uint64(right[entry])]] - 1
        for place in range(low, high):
            mark[left_column[np.uint64(place)]] = 0
    return pair, np.int64(count)


def intersect(left: SparseRows, right: SparseRows, pairs: Tensor) -> SharedEntries:
    """For each pair (u, v) of `pairs` [n, 2], the columns that row u of `left` shares with row v of `right`."""
    ends = pairs.numpy()
    mark = np.zeros(left.num_columns, np.uint32)
    room = 4 * len(ends) + _LONG_ROW
    parts: list[Array] = []
    done = 0
    while done < len(ends) or not parts:
        out = np.empty((3, room), np.int64)
        done, count = _intersect(*left.arrays, *right.arrays, right.is_sorted, ends, done, mark, out)
        parts.append(out[:, :count])
        room *= 4
    fields = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    return SharedEntries(*map(torch.from_numpy, fields))


@kernel
def _entries_within(start: Array, column: Array, owner: Array, member: Array, mark: Array, out: Array) -> None:
    first = 0
    while first < len(owner):
        stop = first + 1
        while stop < len(owner) and owner[stop] == owner[first]:
            stop += 1
        if stop - first > 1:
            for place in range(first, stop):
                mark[member[place]] = 1
            count = 0
            for place in range(first, stop):
                node = member[place]
                for entry in range(start[node], start[node + 1]):
                    count += mark[column[np.uint64(entry)]]
            out[owner[first]] = count
            for place in range(first, stop):
                mark[member[place]] = 0
        first = stop


def entries_within(rows: SparseRows, owner: Tensor, member: Tensor, num_sets: int) -> Tensor:
    """For each of some sets of nodes, how many entries of `rows` have both their row and their column in it.

    `rows` is square, and has no diagonal. Node `member[i]` belongs to set `owner[i]`, and `owner` is ascending.
    """
    out = np.zeros(num_sets, np.float32)
    _entries_within(*rows.arrays, owner.numpy(), member.numpy(), np.zeros(rows.num_columns, np.uint8), out)
    return torch.from_numpy(out)


@kernel
def _sum_last_steps(neighbor: Array, first: int, stop: int, weight: Array, reach: Array, out: Array) -> None:
    """Row i of `out` becomes the sum of `reach[b] * weight[b] ** i` over the nodes b of `neighbor[first:stop]`."""
    plain = once = twice = zeros(reach, 4)
    for entry in range(first, stop):
        b = neighbor[np.uint64(entry)]
        arrived = load(reach, 4 * np.int64(b), 4)
        weighted = arrived * weight[b]
        plain += arrived
        once += weighted
        twice += weighted * weight[b]
    store(out, 0, plain)
    store(out, 4, once)
    store(out, 8, twice)


@kernel
def _three_step_sums(
    start: Array,
    neighbor: Array,
    weight: Array,
    pairs: Array,
    skips_hubs: bool,
    reach: Array,
    hubs: Array,
    out: Array,
) -> None:
    """The first two steps from u are spread over `reach` once for a run of pairs (u, v).

    The first three columns of `reach` hold the three sums, and the fourth marks the neighbours of u.
    A hub next to u is searched instead where that is cheaper, so that its leaves do not cost quadratic time.
    With `skips_hubs`, a pair whose second end is a hub is left to the caller, and gets the count -1.
    """
    step = np.zeros(4)
    sums = np.empty((3, 4))
    first = 0
    while first < len(pairs):
        u = pairs[first, 0]
        degree = start[u + 1] - start[u]
        stop = first
        num_lookups = 0
        while stop < len(pairs) and pairs[stop, 0] == u:
            v = pairs[stop, 1]
            prefetch(neighbor, start[v])
            is_skipped = skips_hubs and _is_lopsided(degree, start[v + 1] - start[v])
            num_lookups += 0 if is_skipped else start[v + 1] - start[v]
            out[0, stop] = -1 if is_skipped else 0
            stop += 1

        num_hubs = 0
        for place in range(start[u], start[u + 1]):
            a = neighbor[place]
            reach[a, 3] = 1
            if start[a + 1] - start[a] > _SEARCH_COST * num_lookups:
                hubs[num_hubs] = a
                num_hubs += 1
                continue
            step[0] = 1
            step[1] = weight[a]
            step[2] = step[1] * step[1]
            through_a = load(step, 0, 4)
            for entry in range(start[a], start[a + 1]):
                at_b = 4 * np.int64(neighbor[np.uint64(entry)])
                store(reach, at_b, load(reach, at_b, 4) + through_a)

        for pair in range(first, stop):
            if out[0, pair] < 0:
                continue
            v = pairs[pair, 1]
            if not reach[v, 3] and not num_hubs:
                _sum_last_steps(neighbor, start[v], start[v + 1], weight, reach, sums)
                for row in range(3):
                    out[row, pair] = sums[row, row]
                continue
            # The walks u-v-b-v run over the pair's own link, and are no paths.
            own_count = reach[v, 3]
            own_weight = own_count * weight[v]
            total_count = total_once = total_twice = 0.0
            for entry in range(start[v], start[v + 1]):
                b = neighbor[np.uint64(entry)]
                if b == u:
                    continue
                count = reach[b, 0] - own_count
                once = reach[b, 1] - own_weight
                twice = reach[b, 2] - own_weight * own_weight
                for number in range(num_hubs):
                    hub = hubs[number]
                    if _search(start, neighbor, np.int64(b), hub) >= 0:
                        count += 1
                        once += weight[hub]
                        twice += np.float64(weight[hub]) ** 2
                weight_b = np.float64(weight[b]) * (count > 0)  # Without a path, the sums are rounding error.
                total_count += count
                total_once += once * weight_b
                total_twice += twice * weight_b * weight_b
            out[0, pair] = total_count
            out[1, pair] = total_once
            out[2, pair] = total_twice

        for place in range(start[u], start[u + 1]):
            a = neighbor[place]
            reach[a, 3] = 0
            if start[a + 1] - start[a] <= _SEARCH_COST * num_lookups:
                for entry in range(start[a], start[a + 1]):
                    store(reach, 4 * np.int64(neighbor[np.uint64(entry)]), zeros(reach, 4))
        first = stop


def three_step_sums(adjacency: SparseRows, weight: Tensor, pairs: Tensor) -> Tensor:
    """Sums over each pair's paths u-a-b-v, shape [3, n].

    A path counts 1 in the first row, `weight[a] * weight[b]` in the second, and the square of that in the third.
    `adjacency` is symmetric and its rows are sorted.
    """
    reach = aligned_zeros((adjacency.num_columns, 4), np.float64)
    hubs = np.empty(adjacency.longest, np.uint32)

    def sums_of(ends: Array, skips_hubs: bool) -> Array:
        out = np.empty((3, len(ends)), np.float32)
        _three_step_sums(*adjacency.arrays, weight.numpy(), ends, skips_hubs, reach, hubs, out)
        return out

    sums = sums_of(pairs.numpy(), skips_hubs=True)
    # The sums are the same from either end, so the pairs that end at one hub can share the work of starting there.
    skipped = np.flatnonzero(sums[0] < 0)
    if len(skipped):
        turned, rows = group_pairs(pairs.numpy()[skipped, ::-1], turn=False)
        sums[:, skipped[rows]] = sums_of(turned, skips_hubs=False)
    return torch.from_numpy(sums)
