"""Running several methods on the same splits, and reporting their accuracy, time and memory."""

from dgl_slr.comparison.report import write_report
from dgl_slr.comparison.runs import compare
from dgl_slr.comparison.tables import summarize

__all__ = ["compare", "summarize", "write_report"]
