"""One self-contained HTML page on how well a graph's links can be predicted, and which are likely missing."""

from dgl_slr.comparison.report.page import write_page, write_report

__all__ = ["write_page", "write_report"]
