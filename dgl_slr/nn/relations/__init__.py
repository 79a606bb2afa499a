"""The network that `SLR` uses on a graph with relations."""
