"""Results drawn onto their frame."""

from functools import cache

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.results import Face, Result

INK = (130, 220, 60)
PAPER = (20, 20, 20)
FONT = cv2.FONT_HERSHEY_SIMPLEX
PADDING = 3
_Box = tuple[int, int, int, int]


def annotated(image: Image, result: Result, *, landmarks: bool = False) -> Image:
    """A BGR copy of the frame, with each face's box, id and label."""
    canvas = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()
    scale = max(min(image.shape[:2]) / 800, 0.4)
    thickness = max(round(2 * scale), 1)
    taken = [face.box for face in result.faces]
    for face in result.faces:
        # Video keeps the colour of only every second row and column, so a thinner line turns grey.
        cv2.rectangle(canvas, face.box, INK, max(thickness, 2))
        if landmarks:
            for point in face.landmarks.round().astype(int).tolist():
                cv2.circle(canvas, point, thickness, INK, cv2.FILLED, cv2.LINE_AA)
    for face in result.faces:
        caption = _caption(face)
        (text_width, text_height), descent = cv2.getTextSize(caption, FONT, scale, thickness)
        size = text_width + 2 * PADDING, text_height + descent + 2 * PADDING
        place = _caption_place(face.box, size, taken, canvas)
        taken.append(place)
        cv2.rectangle(canvas, place, INK, cv2.FILLED)
        origin = place[0] + PADDING, place[1] + PADDING + text_height
        cv2.putText(canvas, caption, origin, FONT, scale, PAPER, thickness, cv2.LINE_AA)
    return canvas


def _caption_place(box: _Box, size: tuple[int, int], taken: list[_Box], canvas: Image) -> _Box:
    """The corner of a face's box at which its caption hides least of the faces and captions."""
    x, y, box_width, box_height = box
    width, height = size
    rows, columns = canvas.shape[:2]
    places = [
        (max(min(left, columns - width), 0), max(min(top, rows - height), 0), width, height)
        for top in (y - height, y + box_height)
        for left in (x, x + box_width - width)
    ]
    return min(places, key=lambda place: sum(_overlap(place, other) for other in taken))


def _overlap(one: _Box, other: _Box) -> int:
    width = min(one[0] + one[2], other[0] + other[2]) - max(one[0], other[0])
    height = min(one[1] + one[3], other[1] + other[3]) - max(one[1], other[1])
    return max(width, 0) * max(height, 0)


def _caption(face: Face) -> str:
    if face.label is None:
        return str(face.id)
    is_legible = all(map(_is_in_font, face.label))
    name = face.label if is_legible else f"label {list(face.scores).index(face.label) + 1}"
    return f"{face.id} {name} {face.confidence:.0%}"


@cache
def _is_in_font(character: str) -> bool:
    """For a character that it lacks, OpenCV draws a question mark, or one for each UTF-8 byte."""

    def drawn(text: str) -> bytes:
        return cv2.putText(np.zeros((40, 100), np.uint8), text, (0, 30), FONT, 1, 255).tobytes()

    marks = ("?", "?" * len(character.encode()))
    return character.isascii() or drawn(character) not in map(drawn, marks)
