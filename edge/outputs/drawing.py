"""Results drawn onto their frame."""

from functools import cache

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.results import Face, Result

INK = (130, 220, 60)
PAPER = (20, 20, 20)
FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated(image: Image, result: Result, *, landmarks: bool = False) -> Image:
    """A BGR copy of the frame, with each face's box, id and label."""
    canvas = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()
    scale = max(min(image.shape[:2]) / 800, 0.4)
    thickness = max(round(2 * scale), 1)
    for face in result.faces:
        x, y, width, height = face.box
        cv2.rectangle(canvas, (x, y), (x + width, y + height), INK, thickness)
        caption = _caption(face)
        (text_width, text_height), descent = cv2.getTextSize(caption, FONT, scale, thickness)
        left = max(min(x, image.shape[1] - text_width - 6), 0)
        tall = text_height + descent + 6
        top = max(y - tall, 0)
        cv2.rectangle(canvas, (left, top), (left + text_width + 6, top + tall), INK, cv2.FILLED)
        origin = (left + 3, top + 3 + text_height)
        cv2.putText(canvas, caption, origin, FONT, scale, PAPER, thickness, cv2.LINE_AA)
        if landmarks:
            for point in face.landmarks.round().astype(int).tolist():
                cv2.circle(canvas, point, thickness, INK, cv2.FILLED, cv2.LINE_AA)
    return canvas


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
