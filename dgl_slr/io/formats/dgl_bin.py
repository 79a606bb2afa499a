"""The files of `dgl.save_graphs`."""

from __future__ import annotations

from dgl_slr._dgl import import_dgl
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, choose_graph, on_disk
from dgl_slr.io.objects.typed import from_dgl


def read(content: bytes, layout: Layout, options: Options) -> Edges:
    """The edges of the file's only graph, or of the one that `sheet` numbers from 1."""
    with on_disk(content) as path:
        graphs, _ = import_dgl().load_graphs(path)
    return from_dgl(graphs[choose_graph([None] * len(graphs), layout.sheet)], options)
