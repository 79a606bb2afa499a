"""The `dgl-slr` command."""
