import numpy as np
import pytest
import texture_oracle as oracle

from edgefer import kernels


def test_lbp_is_that_of_scikit_image(image):
    codes = kernels.pattern_codes(image, kernels.lbp_filters())
    # Where an interpolated neighbour ties with the centre, rounding decides.
    assert np.mean(codes == oracle.lbp(image, "default")) > 0.995
    assert (
        np.mean(kernels.uniform_bins(rotation_invariant=True)[codes] == oracle.lbp(image)) > 0.995
    )
    assert len(set(kernels.uniform_bins(rotation_invariant=False))) == 59


def test_lpq_decorrelates_the_four_lowest_frequencies(image):
    filters = kernels.lpq_filters().reshape(8, 9).astype(float)
    spectrum = np.fft.fft2(np.fft.ifftshift(np.eye(9).reshape(9, 3, 3), (1, 2)))
    lowest = spectrum[:, [0, 1, 1, -1], [1, 0, 1, 1]].T
    rotation = filters @ np.linalg.pinv(np.concatenate([lowest.real, lowest.imag]))
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(8), atol=1e-5)
    places = np.indices((3, 3)).reshape(2, 9).T
    covariance = filters @ 0.9 ** np.linalg.norm(places[:, None] - places, axis=2) @ filters.T
    np.testing.assert_allclose(covariance, np.diag(np.diag(covariance)), atol=1e-4)
    codes = kernels.pattern_codes(image, kernels.lpq_filters())
    assert np.mean(codes == oracle.pattern_codes(image, kernels.lpq_filters())) > 0.99


def test_histograms_count_each_cell(image):
    bins = np.arange(256) // 64
    shares = kernels.code_histograms(image, bins, 2)
    corner = image[len(image) // 2 :, : image.shape[1] // 2]
    expected = np.bincount(bins[corner].ravel(), minlength=4) / corner.size
    np.testing.assert_allclose(shares[1, 0], expected, atol=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda grey: kernels.pattern_codes(grey[:2], kernels.lbp_filters()),
        lambda grey: kernels.code_histograms(grey, np.arange(10)),
    ],
)
def test_an_image_that_would_be_read_out_of_bounds_is_refused(image, call):
    with pytest.raises(ValueError, match=r"must|needs"):
        call(image)
