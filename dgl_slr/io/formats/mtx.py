"""MatrixMarket files, whose nodes are numbered from 1."""

from __future__ import annotations

import io
import re

from dgl_slr._errors import InputError
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, call_scipy_reader
from dgl_slr.io.objects.matrices import from_matrix


def read(text: str, layout: Layout, options: Options) -> Edges:
    """An edge for each entry that is not zero."""
    from scipy.io import mminfo, mmread

    # Network Repository writes the banner with one %.
    content = re.sub(r"^\s*%+", "%%", text, count=1).encode()
    num_rows, num_columns, num_entries, *_ = mminfo(io.BytesIO(content))
    # SciPy allocates what is declared. An entry takes two bytes, and a symmetric array stores only half of them.
    if num_entries > 2 * len(content):
        raise InputError(f"the file declares {num_entries:,} entries, but is only {len(content):,} bytes long")
    matrix = call_scipy_reader(mmread, io.BytesIO(content))
    return from_matrix(matrix, options, range(1, num_rows + 1), range(1, num_columns + 1))
