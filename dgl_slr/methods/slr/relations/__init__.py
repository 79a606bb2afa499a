"""Training `SLR` on a graph with relations."""
