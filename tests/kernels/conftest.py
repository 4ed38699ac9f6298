import cv2
import numpy as np
import pytest


@pytest.fixture(params=[(128, 128), (37, 70)])
def image(request):
    noise = np.random.default_rng(0).integers(0, 256, request.param, np.uint8)
    return cv2.GaussianBlur(noise, (3, 3), 0)
