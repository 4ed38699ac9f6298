"""Cutting a rotated square out of a picture, without aliasing."""

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.faces.alignment import CropBox

LOG_STEP = np.log(263 / 8) / 255
LOG_LEVELS = np.rint(np.log1p(np.arange(256) / 8) / LOG_STEP).astype(np.uint8)
"""A look-up table from intensity to log intensity, both as bytes.

In log intensity, a face in shadow has as much contrast as one in the light. The look-up costs a
tenth of what the engines' own logarithm does.
"""


def to_grey(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def to_colour(image: Image) -> Image:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def shrunk_for(image: Image, step: float, *, colour: bool = False) -> tuple[Image, int]:
    """A picture in grey or BGR, halved until sampling every `step`th pixel no longer aliases.

    Returns the picture and the factor by which it shrank.
    """
    factor = 1
    while step > 1.5 * factor and min(image.shape[:2]) >= 2 * factor:
        factor *= 2
    # For a very large face, skip rows before averaging. Four source rows for each output pixel
    # avoid aliasing.
    skip = factor // 4 if factor > 8 else 1
    height, width = image.shape[0] // factor, image.shape[1] // factor
    image = image[skip // 2 : height * factor : skip, : width * factor]
    image = to_colour(image) if colour else to_grey(image)
    while len(image) > height:  # Exact halving takes OpenCV's vectorized path.
        image = cv2.resize(
            image, (image.shape[1] // 2, len(image) // 2), interpolation=cv2.INTER_AREA
        )
    if skip > 1:
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return image, factor


def crop(image: Image, box: CropBox, size: int, *, colour: bool = False) -> Image:
    """The square at `box` as `size` x `size` pixels, grey or BGR. The picture's edges repeat.

    Only the pixels under the square are touched, so the cost does not grow with the frame.
    """
    centre, axis = box
    step = axis / size
    height, width = image.shape[:2]
    reach = (abs(axis.real) + abs(axis.imag)) / 2 + abs(step) + 1
    left = min(max(int(centre.real - reach), 0), width - 1)
    top = min(max(int(centre.imag - reach), 0), height - 1)
    right = max(int(centre.real + reach) + 1, left + 1)
    bottom = max(int(centre.imag + reach) + 1, top + 1)
    region, factor = shrunk_for(image[top:bottom, left:right], abs(step), colour=colour)
    first_pixel = centre - step * (size - 1) * (0.5 + 0.5j) - complex(left, top)
    origin = (first_pixel - (factor - 1) * (0.5 + 0.5j)) / factor
    step /= factor
    matrix = np.array(((step.real, -step.imag, origin.real), (step.imag, step.real, origin.imag)))
    return cv2.warpAffine(
        region,
        matrix,
        (size, size),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
