"""Files and other libraries' objects in, tables out."""

from dgl_slr.io.convert import as_network, read_graph
from dgl_slr.io.features.read import read_features
from dgl_slr.io.write import write_table

__all__ = ["as_network", "read_features", "read_graph", "write_table"]
