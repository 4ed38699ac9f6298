import cv2
import numpy as np
import pytest
import texture_oracle as oracle

from edgefer import kernels


@pytest.fixture(params=[(128, 128), (37, 70)])
def image(request):
    noise = np.random.default_rng(0).integers(0, 256, request.param, np.uint8)
    return cv2.GaussianBlur(noise, (3, 3), 0)


@pytest.mark.parametrize("cell", [8, 6])
def test_hog_is_that_of_scikit_image(image, cell):
    np.testing.assert_allclose(
        kernels.hog(image, cell=cell).ravel(), oracle.hog(image, cell), atol=1e-5
    )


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


@pytest.mark.parametrize("divisor", [18, 255])
def test_cooccurrence_is_that_of_scikit_image(image, divisor):
    levels = image // divisor
    own = kernels.cooccurrence_statistics(levels, kernels.cooccurrence_offsets([1, 2, 3]), 15)
    np.testing.assert_allclose(own, oracle.cooccurrence_statistics(levels, 15), atol=1e-5)
    assert (kernels.cooccurrence_statistics(levels, [(1, -1)], 15) == own[3]).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda grey: kernels.hog(grey[:9]),
        lambda grey: kernels.hog(grey.astype(float)),
        lambda grey: kernels.pattern_codes(grey[:2], kernels.lbp_filters()),
        lambda grey: kernels.code_histograms(grey, np.arange(10)),
        lambda grey: kernels.cooccurrence_statistics(grey, [(0, 1)], 15),
        lambda grey: kernels.cooccurrence_statistics(grey // 18, [(200, 1)], 15),
    ],
)
def test_what_would_read_out_of_bounds_is_refused(image, call):
    with pytest.raises(ValueError, match=r"must|needs"):
        call(image)
