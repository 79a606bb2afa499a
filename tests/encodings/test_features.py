import numpy as np
import pytest
import scipy.sparse as sp

from dgl_slr.encodings.features import FeatureMap


@pytest.mark.parametrize("copies", [1, 2])
def test_a_lone_flag_is_not_taken_for_the_mark_of_a_row(copies):
    flags = sp.csr_array(np.tile([[0.0], [1.0], [1.0], [0.0]], copies))
    mapped = FeatureMap.fit(flags)(flags)
    assert abs(mapped[0, 0] - mapped[1, 0]) > 1


@pytest.mark.parametrize("constant", [1.0, 0.1, 19.99])
def test_a_constant_column_is_ignored_in_later_rows_too(constant):
    features = np.column_stack([np.arange(100.0), np.full(100, constant)])
    feature_map = FeatureMap.fit(sp.csr_array(features))
    later = feature_map(sp.csr_array(features + np.array([0, 1])))
    assert np.allclose(later, feature_map(sp.csr_array(features)))
