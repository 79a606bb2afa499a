import numpy as np
import pytest
import scipy.sparse as sp

from dgl_slr.encodings.features import FeatureMap


@pytest.mark.parametrize("copies", [1, 2])
def test_a_lone_flag_is_not_taken_for_the_mark_of_a_row(copies):
    flags = sp.csr_array(np.tile([[0.0], [1.0], [1.0], [0.0]], copies))
    mapped = FeatureMap.fit(flags)(flags)
    assert abs(mapped[0, 0] - mapped[1, 0]) > 1
