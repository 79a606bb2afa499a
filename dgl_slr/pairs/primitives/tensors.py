"""The primitives as plain torch operations, for any device. `compiled` says what each one computes.

The sparse ones list the entries of one row, and look each up among the other matrix's sorted keys. They work on
`MAX_ENTRIES` at a time, which bounds their memory.
"""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor

from dgl_slr.pairs.primitives.rows import SharedEntries, SparseRows
from dgl_slr.pairs.primitives.walks import CERTAIN, NUM_KEPT, SPREAD, WalkTable, codes_of

MAX_ENTRIES = 2**24  # About a gigabyte of temporary tensors.


def _entries(rows: SparseRows, chosen: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """The entries of the `chosen` rows, in parts: the index in `chosen` of each entry's row, and its place."""
    stops = rows.length[chosen].cumsum(0)
    total = int(stops[-1]) if len(stops) else 0
    shifts = rows.start[1:][chosen] - stops
    for first in range(0, max(total, 1), MAX_ENTRIES):
        numbers = torch.arange(first, min(first + MAX_ENTRIES, total), device=chosen.device)
        owner = torch.searchsorted(stops, numbers, right=True)
        yield owner, numbers.add_(shifts[owner])


def _look_up(listed: SparseRows, searched: SparseRows, first: Tensor, second: Tensor) -> Iterator[SharedEntries]:
    """In parts, the entries of the rows `first` of `listed` that the rows `second` of `searched` have too."""
    keys, places = searched.search_index
    row_keys = second * searched.num_columns
    for owner, place in _entries(listed, first):
        wanted = row_keys[owner].add_(listed.column[place])
        position = torch.searchsorted(keys, wanted)
        hits = (keys[position] == wanted).nonzero()[:, 0]
        yield SharedEntries(owner[hits], place[hits], places[position[hits]])


def _shorter_first(rows: SparseRows, pairs: Tensor) -> tuple[Tensor, Tensor]:
    """Each pair's end with the shorter row, and its other end."""
    lengths = rows.length[pairs]
    turned = torch.where(lengths[:, :1] > lengths[:, 1:], pairs.flip(1), pairs)
    return turned[:, 0], turned[:, 1]


def log_(values: Tensor) -> Tensor:
    return values.log_()


def sqrt_(values: Tensor) -> Tensor:
    return values.sqrt_()


def at_ends(values: Tensor, pairs: Tensor) -> Tensor:
    return values.index_select(-1, pairs.T.flatten()).unflatten(-1, (2, len(pairs)))


def find(rows: SparseRows, pairs: Tensor) -> Tensor:
    keys, places = rows.search_index
    wanted = torch.add(pairs[:, 1], pairs[:, 0], alpha=rows.num_columns)
    position = torch.searchsorted(keys, wanted)
    return torch.where(keys[position] == wanted, places[position], -1)


def intersect(left: SparseRows, right: SparseRows, pairs: Tensor) -> SharedEntries:
    if left is right:
        shorter, longer = _shorter_first(left, pairs)
        owner, listed, searched = _joined(_look_up(left, left, shorter, longer))
        in_order = (shorter == pairs[:, 0])[owner]
        return SharedEntries(owner, torch.where(in_order, listed, searched), torch.where(in_order, searched, listed))
    if left.longest <= right.longest:
        return _joined(_look_up(left, right, pairs[:, 0], pairs[:, 1]))
    owner, in_right, in_left = _joined(_look_up(right, left, pairs[:, 1], pairs[:, 0]))
    return SharedEntries(owner, in_left, in_right)


def _joined(parts: Iterator[SharedEntries]) -> SharedEntries:
    first, *others = parts
    if not others:
        return first
    return SharedEntries(*(torch.cat(field) for field in zip(first, *others, strict=True)))


def entries_within(rows: SparseRows, owner: Tensor, member: Tensor, num_sets: int) -> Tensor:
    start = torch.searchsorted(owner, torch.arange(num_sets + 1, device=owner.device))
    sets = SparseRows(start, member, rows.num_columns)
    counts = torch.zeros(num_sets, dtype=torch.float32, device=owner.device)
    for shared in _look_up(rows, sets, member.long(), owner):
        counts.index_add_(0, owner[shared.owner], counts.new_ones(len(shared.owner)))
    return counts


def three_step_sums(adjacency: SparseRows, weight: Tensor, pairs: Tensor) -> Tensor:
    u, v = _shorter_first(adjacency, pairs)
    sums = weight.new_zeros((3, len(pairs)))
    for pair_of_step, place in _entries(adjacency, u):
        # The paths that start with the step u-a go on through a common neighbour b of a and v.
        a = adjacency.column[place].long()
        ends = torch.stack([a, v[pair_of_step]], dim=1)
        for shared in _look_up(adjacency, adjacency, *_shorter_first(adjacency, ends)):
            pair = pair_of_step[shared.owner]
            second = a[shared.owner]
            third = adjacency.column[shared.left]
            is_path = (second != v[pair]) & (third != u[pair])
            product = (weight[second] * weight[third]).where(is_path, 0)
            sums.index_add_(1, pair, torch.stack([is_path.to(product.dtype), product, product.square()]))
    return sums


def walk_table(adjacency: SparseRows, sources: Tensor, hidden: Tensor, resolution: int) -> WalkTable:
    num_nodes = adjacency.num_columns
    threshold = CERTAIN // resolution

    def barred_at(walk: Tensor, node: Tensor) -> Tensor:
        """The neighbour that each walk may not step to from its node, or -1."""
        return torch.where(node == sources[walk], hidden[walk], torch.where(node == hidden[walk], sources[walk], -1))

    # The walks move together. The front lists each walk's nodes, with the probability of being there.
    walk = torch.arange(len(sources), device=sources.device)
    node = sources
    mass = torch.full_like(sources, CERTAIN)
    barred = hidden
    degree = adjacency.length[node] - (barred >= 0).long()
    kept_keys = []
    kept_values = []
    for step in range(NUM_KEPT + 1):
        share = mass // degree.clamp(min=1)
        spreading = (share >= threshold // SPREAD).nonzero()[:, 0]
        owner, place = (torch.cat(field) for field in zip(*_entries(adjacency, node[spreading]), strict=True))
        origin = spreading[owner]
        other = adjacency.column[place]
        keys, arrival = torch.unique(walk[origin] * num_nodes + other, return_inverse=True)
        mass = torch.zeros_like(keys).index_add_(0, arrival, share[origin].where(other != barred[origin], 0))

        stays = (mass >= (threshold if step else 1)).nonzero()[:, 0]
        keys = keys[stays]
        mass = mass[stays]
        walk = keys // num_nodes
        node = keys % num_nodes
        barred = barred_at(walk, node)
        degree = adjacency.length[node] - (barred >= 0).long()
        if step:
            kept_keys.append(keys)
            kept_values.append(mass.float() / CERTAIN * degree.float().rsqrt())

    keys = torch.cat(kept_keys).unique()
    values = kept_values[0].new_zeros((len(keys), NUM_KEPT))
    for column, (step_keys, step_values) in enumerate(zip(kept_keys, kept_values, strict=True)):
        values[torch.searchsorted(keys, step_keys), column] = step_values
    start = torch.searchsorted(keys, torch.arange(len(sources) + 1, device=keys.device) * num_nodes)
    return WalkTable(SparseRows(start, (keys % num_nodes).int(), num_nodes), codes_of(values))


def walk_products(table: WalkTable, pairs: Tensor) -> Tensor:
    sums = torch.zeros((len(pairs), 7), dtype=torch.float32, device=pairs.device)
    for shared in _look_up(table.rows, table.rows, *_shorter_first(table.rows, pairs)):
        left = table.values(shared.left)
        right = table.values(shared.right)
        products = sums.new_empty((len(left), 7))
        products[:, 0::2] = left * right
        products[:, 1::2] = (left[:, :-1] * right[:, 1:] + left[:, 1:] * right[:, :-1]) / 2
        sums.index_add_(0, shared.owner, products)
    return sums.T


def weighted_products(table: Tensor, weights: Tensor, group: Tensor, pairs: Tensor) -> Tensor:
    parts = []
    for part in pairs.split(MAX_ENTRIES // table.shape[1]):
        products = table[part[:, 0]] * table[part[:, 1]]
        if len(weights) == 1:
            parts.append(weights[0] @ products.T)
        else:
            first, second = group[part].T
            parts.append(torch.einsum("pbd,pd->bp", weights[first], products).where(first == second, 0))
    return torch.cat(parts, dim=1)


def dense_products(table: Tensor, pairs: Tensor) -> Tensor:
    parts = pairs.split(MAX_ENTRIES // (table.shape[1] * table.shape[2]))
    return torch.cat([(table[part[:, 0]] * table[part[:, 1]]).sum(dim=2) for part in parts]).T
