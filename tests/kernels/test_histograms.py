import histogram_oracle as oracle
import numpy as np
import pytest
import texture_oracle

from edgefer.kernels import flow_histograms, gradient_histograms, hog

RNG = np.random.default_rng(0)
POINTS = np.r_[RNG.uniform(-8, 70, (40, 2)), [[0, 0], [63, 47]]].astype(np.float32)


@pytest.mark.parametrize(("radius", "bins"), [(0, 4), (6, 8), (9, 12)])
def test_the_kernels_agree_with_numpy_up_to_and_past_the_edges(radius, bins):
    image, flow = RNG.integers(0, 256, (48, 64), np.uint8), RNG.normal(size=(48, 64, 2))
    for ours, theirs, picture in (
        (gradient_histograms, oracle.gradient_histograms, image),
        (flow_histograms, oracle.flow_histograms, flow),
    ):
        expected = theirs(picture, POINTS, radius=radius, bins=bins)
        found = ours(picture, POINTS, radius=radius, bins=bins)
        np.testing.assert_allclose(found, expected, atol=1e-5 * expected.max())


def test_a_known_edge():
    image = np.zeros((20, 20), np.uint8)
    image[:, 10:] = 100
    # Two columns of five pixels each see the step of 100.
    for picture, expected_bin in ((image, 0), (image[:, ::-1], 0), (image.T, 4)):
        histogram = gradient_histograms(picture, [[10, 10]], radius=2, bins=8)[0]
        assert histogram.tolist() == (1000 * np.eye(8)[expected_bin]).tolist()


@pytest.mark.parametrize(
    ("shift", "expected_bin"), [((2, 0), 0), ((0, 2), 3), ((-2, 0), 6), ((0, -2), 9)]
)
def test_a_known_shift(shift, expected_bin):
    histogram = flow_histograms(np.broadcast_to(shift, (20, 20, 2)), [[10, 10]], radius=2, bins=12)
    assert histogram[0].tolist() == (50 * np.eye(12)[expected_bin]).tolist()


def test_points_that_are_nowhere_get_empty_histograms():
    nowhere = [[np.nan, 3], [3, np.inf], [1e30, -1e30]]
    assert not flow_histograms(np.ones((9, 9, 2)), nowhere, radius=3, bins=12).any()
    assert not gradient_histograms(np.ones((1, 1), np.uint8), [[0, 0]], radius=3, bins=8).any()


def test_bad_arrays_are_refused():
    with pytest.raises(ValueError, match="uint8"):
        gradient_histograms(np.ones((9, 9)), [[1, 1]], radius=1, bins=8)
    with pytest.raises(ValueError, match="even"):
        flow_histograms(np.ones((9, 9, 2)), [[1, 1]], radius=1, bins=7)
    with pytest.raises(ValueError, match="points"):
        flow_histograms(np.ones((9, 9, 2)), [1, 1], radius=1, bins=8)


@pytest.mark.parametrize("cell", [8, 6])
def test_hog_is_that_of_scikit_image(image, cell):
    np.testing.assert_allclose(
        hog(image, cell=cell).ravel(), texture_oracle.hog(image, cell), atol=1e-5
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda grey: hog(grey[:9]),
        lambda grey: hog(grey.astype(float)),
    ],
)
def test_an_image_that_would_be_read_out_of_bounds_is_refused(image, call):
    with pytest.raises(ValueError, match=r"must|needs"):
        call(image)
