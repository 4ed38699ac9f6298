import numpy as np
import pytest
import texture_oracle as oracle

from edgefer import kernels


@pytest.mark.parametrize("divisor", [18, 255])
def test_cooccurrence_is_that_of_scikit_image(image, divisor):
    levels = image // divisor
    own = kernels.cooccurrence_statistics(levels, kernels.cooccurrence_offsets([1, 2, 3]), 15)
    np.testing.assert_allclose(own, oracle.cooccurrence_statistics(levels, 15), atol=1e-5)
    assert (kernels.cooccurrence_statistics(levels, [(1, -1)], 15) == own[3]).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda grey: kernels.cooccurrence_statistics(grey, [(0, 1)], 15),
        lambda grey: kernels.cooccurrence_statistics(grey // 18, [(200, 1)], 15),
    ],
)
def test_an_image_that_would_be_read_out_of_bounds_is_refused(image, call):
    with pytest.raises(ValueError, match=r"must|needs"):
        call(image)
