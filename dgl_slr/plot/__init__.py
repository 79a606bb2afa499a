"""Pictures. Each function returns a matplotlib Figure, which a notebook shows and `savefig` writes."""

from dgl_slr.plot.runs import accuracy_against_throughput, time_against_pairs, time_against_size

__all__ = ["accuracy_against_throughput", "time_against_pairs", "time_against_size"]
