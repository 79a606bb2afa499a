"""Ids that are the same text in other code points, as when macOS stores an accent apart from its letter."""

from __future__ import annotations

import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd

from dgl_slr._errors import counted
from dgl_slr.io.edges import Edges


def with_one_spelling(edges: Edges) -> Edges:
    r"""Merge the nodes whose ids Unicode defines as equal. Each keeps the spelling that comes first.

    Examples
    --------
    >>> edges = Edges(np.array([[0, 1], [1, 2]]), pd.Index(["Zo\u00e9", "ann", "Zoe\u0301"]), pd.DataFrame())
    >>> with_one_spelling(edges).ends.tolist()
    [[0, 1], [1, 0]]
    """
    labels = edges.labels.tolist()
    if all(unicodedata.is_normalized("NFC", label) for label in labels):
        return edges
    composed = pd.Index([unicodedata.normalize("NFC", label) for label in labels], object)
    is_repeat = composed.duplicated()
    if not is_repeat.any():
        return edges
    example = labels[np.argmax(is_repeat)]
    note = f"merged {counted(int(is_repeat.sum()), 'id')} with the same text in another Unicode form ({example!r})"
    node_of_label = pd.factorize(composed)[0]
    return replace(edges, ends=node_of_label[edges.ends], labels=edges.labels[~is_repeat], notes=[*edges.notes, note])
