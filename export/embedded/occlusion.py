"""Masks, hands, closed lids and backlight, drawn onto training faces.

The training photos hardly show these, yet every camera in a room does. Each function takes a grey
picture and the face's landmarks in that picture's pixels.
"""

import cmath
import math

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.faces.alignment import CropBox, as_complex, tracking_box
from edgefer.export.deep.augmentation import smooth_noise

MOUTH = slice(48, 68)
_FRACTION_BITS = 3


def _fixed(positions: Array | list[complex]) -> Array:
    """Complex positions as OpenCV's fixed-point pixel coordinates."""
    scaled = np.asarray(positions) * 2**_FRACTION_BITS
    return np.stack([scaled.real, scaled.imag], axis=-1).round().astype(np.int32)


def _line(canvas: Image, positions: list[complex], shade: float, width: float) -> None:
    thickness = max(round(width), 1)
    cv2.polylines(canvas, [_fixed(positions)], False, shade, thickness, cv2.LINE_AA, _FRACTION_BITS)


def _blend(image: Image, layer: Image, alpha: Image) -> Image:
    weights = alpha.astype(np.float32) / 255
    return cv2.blendLinear(layer, image, weights, 1 - weights)


def _shaded(layer: Image, rng: np.random.Generator, strength: float) -> Image:
    light = np.exp(strength * smooth_noise(rng, layer.shape, int(rng.integers(3, 8))))
    return cv2.convertScaleAbs(layer * light)


def covered_share(alpha: Image, landmarks: Points) -> float:
    """How much of the mouth a layer with this opacity hides, from 0 to 1."""
    columns, rows = landmarks[MOUTH].round().astype(int).clip(0, len(alpha) - 1).T
    return float(alpha[rows, columns].mean() / 255)


def with_mask(
    image: Image, landmarks: Points, pattern: Image, rng: np.random.Generator
) -> tuple[Image, Image]:
    """The face behind a mask, and the mask's opacity. Some masks are printed with `pattern`."""
    box, points = tracking_box(landmarks), as_complex(landmarks)
    down = 1j * box.axis
    top = points[28] + down * rng.uniform(-0.04, 0.13)
    first = int(rng.integers(1, 4))
    jaw = points[first : 17 - first]
    outline = np.r_[jaw, top - 0.04 * box.axis, top + 0.04 * box.axis, points[30] + 0.03 * down]
    outline = points[62] + (outline - points[62]) * rng.uniform(0.92, 1.12)
    if rng.random() < 0.15:  # a scarf, which goes on below the chin
        outline = np.r_[outline, jaw[[0, -1]] + 0.6 * down]
    hull = cv2.convexHull(_fixed(outline))
    alpha = np.zeros_like(image)
    cv2.fillConvexPoly(alpha, hull, 255, cv2.LINE_AA, _FRACTION_BITS)

    shade = rng.uniform(*((150, 255), (150, 255), (0, 60), (40, 180))[rng.integers(4)])
    layer = np.full_like(image, round(shade))
    style = rng.random()
    if style < 0.45:  # pleats
        for drop in np.linspace(0.1, 0.36, rng.integers(2, 6)):
            middle, sag = top + drop * down, rng.normal(0, 0.04) * down
            pleat = [middle - 0.4 * box.axis + sag, middle, middle + 0.4 * box.axis + sag]
            _line(layer, pleat, shade * rng.uniform(0.65, 1.1), 0.015 * box.side)
    elif style < 0.65:
        share = rng.uniform(0.2, 1)
        layer = cv2.addWeighted(pattern, share, layer, 1 - share, 0)
    elif style < 0.8:  # a seam down the middle, or a valve
        _line(layer, [top, points[8]], shade * rng.uniform(0.6, 0.95), 0.015 * box.side)
        valve = points[62] + complex(*rng.normal(0, 0.07, 2)) * box.axis
        _line(layer, [valve, valve], rng.uniform(0, 255), rng.uniform(0, 0.13) * box.side)
    if style < 0.92:
        layer = _shaded(cv2.blur(layer, (2, 2)), rng, rng.uniform(0.03, 0.22))
    if rng.random() < 0.6:
        for corner, ear in ((jaw[0], points[0]), (jaw[-1], points[16])):
            _line(alpha, [corner, ear + 0.3 * (ear - corner)], 200, 0.012 * box.side)
    return _blend(image, layer, alpha), alpha


def with_hand(image: Image, landmarks: Points, rng: np.random.Generator) -> tuple[Image, Image]:
    """The face behind a hand of its own skin tone, and the hand's opacity.

    About half of the hands hide the mouth; the others rest on a cheek, the chin or the brow.
    """
    box, points = tracking_box(landmarks), as_complex(landmarks)
    columns, rows = landmarks[[29, 30, 31, 35]].round().astype(int).clip(0, len(image) - 1).T
    tone = float(image[rows, columns].mean()) * rng.uniform(0.75, 1.3)
    target = points[62] if rng.random() < 0.65 else points[rng.choice((2, 4, 8, 12, 14, 19, 24))]
    target += complex(*rng.normal(0, 0.03, 2)) * box.axis
    # The hand comes from below or from a side, and points along `forward`.
    forward = box.axis * cmath.exp(1j * (rng.uniform(-1.9, 1.9) - math.pi / 2))
    width = rng.uniform(0.075, 0.11)
    knuckles = target - rng.uniform(0.02, 0.24) * forward
    layer = np.full_like(image, min(round(0.6 * tone), 255))
    alpha = np.zeros_like(image)
    spread = rng.uniform(0, 0.13)
    strokes = []
    for place, length in zip((-1.5, -0.5, 0.5, 1.5), (0.3, 0.4, 0.43, 0.38), strict=True):
        base = knuckles + 1j * forward * place * width
        direction = forward * cmath.exp(1j * (place * spread + rng.normal(0, 0.03)))
        strokes.append(([base, base + direction * length * rng.uniform(0.8, 1.1)], width))
    strokes.append(([knuckles - 1.6 * width * forward, knuckles - 0.8 * forward], 3.9 * width))
    crease = rng.uniform(0.45, 0.85)
    for ends, thickness in strokes:
        _line(alpha, ends, 255, 1.1 * thickness * box.side)
        if thickness == width:
            _line(layer, ends, crease * tone, thickness * box.side)
        _line(layer, ends, tone * rng.uniform(0.9, 1.05), (thickness - 0.03) * box.side)
    layer = _shaded(cv2.GaussianBlur(layer, (3, 3), 0), rng, 0.12)
    shadow = cv2.blur(alpha, (7, 7)) * np.float32(rng.uniform(0, 0.6) / 255)
    return _blend(cv2.convertScaleAbs(image * (1 - shadow)), layer, alpha), alpha


def with_object(image: Image, filler: Image, rng: np.random.Generator) -> tuple[Image, Image]:
    """The picture behind a rectangle cut from `filler`, and the rectangle's opacity."""
    size = len(image)
    centre = rng.uniform(0.15, 0.85, 2) * size
    sides = rng.uniform(0.12, 0.5, 2) * size
    alpha = np.zeros_like(image)
    corners = cv2.boxPoints((centre.tolist(), sides.tolist(), rng.normal(0, 15)))
    cv2.fillConvexPoly(alpha, corners.astype(np.int32), 255)
    layer = filler if rng.random() < 0.6 else np.full_like(image, rng.integers(256))
    return _blend(image, layer, alpha), alpha


def with_closed_eyes(
    image: Image, landmarks: Points, rng: np.random.Generator
) -> tuple[Image, Points]:
    """An upright face with each upper lid drawn down to the lower one, and its new landmarks."""
    grid: Array = np.indices(image.shape, np.float32)
    source_rows, source_columns = grid
    closed = landmarks.copy()
    lash_share, rise = rng.uniform(0.04, 0.09), rng.uniform(0, 0.3)
    for first, brow in ((36, 19), (42, 24)):
        eye = landmarks[first : first + 6]
        width = eye[3, 0] - eye[0, 0]
        columns = np.arange(image.shape[1])
        upper, lower = (np.interp(columns, *eye[lid].T) for lid in ([0, 1, 2, 3], [0, 5, 4, 3]))
        seam = lower + rise * (upper - lower)
        crease = (landmarks[brow, 1] + 2 * eye[1:3, 1].min()) / 3 - 0.05 * width
        lashes = lash_share * width
        for column in columns[(columns > eye[0, 0] - 1) & (columns < eye[3, 0] + 1)]:
            top, middle, bottom = upper[column], seam[column], lower[column]
            # The skin above the lashes is stretched over the eye; the lashes keep their height.
            shown = (crease, middle - lashes, middle, middle + 0.6, bottom + 0.3 * width)
            taken = (crease, top - 2 * lashes, top - 0.6 * lashes, bottom + 1.3 * lashes, shown[-1])
            rows = source_rows[:, column]
            inside = (rows > shown[0]) & (rows < shown[-1])
            rows[inside] = np.interp(rows[inside], shown, taken)
        for above, below in ((first + 1, first + 5), (first + 2, first + 4)):
            meeting = landmarks[below] + rise * (landmarks[above] - landmarks[below])
            closed[above] = closed[below] = meeting
    lash_line = np.zeros_like(image)
    for lid in ([36, 37, 38, 39], [42, 43, 44, 45]):
        _line(lash_line, as_complex(closed[lid]).tolist(), 255, rng.uniform(1, 2.4))
    shade = 1 - cv2.GaussianBlur(lash_line, (3, 3), 0) * np.float32(rng.uniform(0.1, 0.6) / 255)
    stretched = cv2.remap(image, source_columns, source_rows, cv2.INTER_LINEAR)
    return cv2.convertScaleAbs(stretched * shade), closed


def backlit(image: Image, box: CropBox, rng: np.random.Generator) -> Image:
    """The head in shadow before a bright wall or window."""
    alpha = np.zeros_like(image)
    centre = box.centre - 1j * box.axis * rng.uniform(0, 0.12)
    width = box.side * rng.uniform(0.75, 1.5)
    outline = ((centre.real, centre.imag), (width, width * rng.uniform(1, 1.35)), box.roll_degrees)
    if rng.random() < 0.6:
        cv2.ellipse(alpha, outline, 255, cv2.FILLED, cv2.LINE_AA)
    else:
        cv2.fillConvexPoly(alpha, cv2.boxPoints(outline).astype(np.int32), 255)
    if rng.random() < 0.5:  # the neck and shoulders
        shoulders = box.centre + 1.3j * box.axis
        _line(alpha, [box.centre, shoulders], 255, 0.5 * box.side)
        _line(alpha, [shoulders - 0.4 * box.axis, shoulders + 0.4 * box.axis], 255, box.side)
    wall = cv2.convertScaleAbs(image, alpha=rng.uniform(0, 0.6), beta=rng.uniform(150, 255))
    brightness = cv2.mean(image, alpha)[0] + 1
    shadowed = cv2.convertScaleAbs(image, alpha=min(math.exp(rng.uniform(2.3, 4)) / brightness, 1))
    return _blend(wall, shadowed, alpha)
