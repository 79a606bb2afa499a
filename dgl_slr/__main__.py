"""`python -m dgl_slr` is `dgl-slr`."""

from dgl_slr.cli.main import main

main()
