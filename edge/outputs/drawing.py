"""Results drawn onto their frame."""

import cv2

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.results import Result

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
        caption = f"{face.id} {face.label} {face.confidence:.0%}" if face.label else f"{face.id}"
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
