"""Small labelled datasets made from the demo clip."""

import cv2
import numpy as np
from support import noisy, write_photo, write_video

from edgefer.edge.faces.alignment import upright_shape

# Demo frames that lead from rest into each expression.
STRETCHES = {"happiness": slice(16, 34), "surprise": slice(76, 94), "anger": slice(136, 154)}
# The same in frames that no dataset here holds: the demo's return to rest, played backward. Its
# anger turns into sadness instead, so that clip cuts from rest to the held expression.
UNSEEN = {
    "happiness": range(63, 45, -1),
    "surprise": range(123, 105, -1),
    "anger": [*range(127, 136), *range(154, 160), *range(161, 164)],
}
UNSEEN_PHOTOS = {"anger": 167, "happiness": 47, "surprise": 107}


def unseen_clip(demo, label):
    return [demo[number] for number in UNSEEN[label]]


def unseen_video(demo):
    """A smile and then surprise, each from rest and back. `UNSEEN_MOMENTS` says when."""
    numbers = [*range(70, 42, -1), *range(42, 76), *range(135, 102, -1)]
    return [demo[number] for number in numbers]


UNSEEN_MOMENTS = {5: None, 30: "happiness", 58: None, 92: "surprise"}


def write_clips(root, demo, subjects=3):
    """LABEL/SUBJECT/001.mp4; each subject has a face of another width."""
    for subject in range(subjects):
        size = (296 + 24 * subject, 240)
        for label, stretch in STRETCHES.items():
            frames = [
                cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in demo[stretch]
            ]
            write_video(root / label / f"s{subject}" / "001.mp4", frames)
    return root


def landmark_clip(shapes, label, subject, rng, frames=12):
    """A person's own offsets, an onset toward the label's shape, and tracking noise; in pixels."""
    own = np.random.default_rng(subject).normal(0, 0.006, (68, 2))
    progress = np.linspace(0, rng.uniform(0.7, 1.1), frames)[:, None, None]
    clip = shapes["neutral"] + own + progress * (shapes[label] - shapes["neutral"])
    return (200 * (clip + rng.normal(0, 0.001, clip.shape)) + 300).astype(np.float32)


def spoken_clip(shapes, label, subject, rng, frames=75):
    """A person who shows the expression from the first frame, and whose jaw never stops."""
    own = np.random.default_rng(subject).normal(0, 0.003, (68, 2))
    syllables = np.sin(rng.uniform(0.7, 0.9) * np.arange(frames) + rng.uniform(0, 6))
    clip = np.repeat((shapes[label] + own)[None], frames, axis=0)
    clip[:, np.r_[6:11, 55:60, 65:68], 1] += 0.03 * (1 + syllables[:, None])
    return (200 * (clip + rng.normal(0, 0.001, clip.shape)) + 300).astype(np.float32)


def shapes_of(recognizer, faces):
    found = {label: recognizer.process_photo(image).faces[0] for label, image in faces.items()}
    return {label: upright_shape(face.landmarks) for label, face in found.items()}


def write_ckplus(root, shapes, subjects=6):
    rng = np.random.default_rng(0)
    for subject in range(subjects):
        for take, (code, label) in enumerate(
            {1: "anger", 5: "happiness", 7: "surprise"}.items(), 1
        ):
            sequence, stem = f"S{subject:03}/{take:03}", f"S{subject:03}_{take:03}"
            for folder in ("Emotion", "Landmarks"):
                (root / folder / sequence).mkdir(parents=True)
            (root / f"Emotion/{sequence}/{stem}_00000012_emotion.txt").write_text(
                f"   {code:.7e}\n"
            )
            for number, points in enumerate(landmark_clip(shapes, label, subject, rng), 1):
                np.savetxt(root / f"Landmarks/{sequence}/{stem}_{number:08}_landmarks.txt", points)
    return root


def write_photos(root, faces, subjects=3, count=3):
    """LABEL/N.png and labels.csv; `faces` gives each label its demo frame."""
    rng, rows = np.random.default_rng(0), ["path,label,subject"]
    for label, frame in faces.items():
        for number in range(subjects * count):
            size = (296 + 24 * (number % subjects), 240)
            picture = noisy(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), rng, 4)
            write_photo(root / label / f"{number}.png", picture)
            rows.append(f"{label}/{number}.png,{label},s{number % subjects}")
    (root / "labels.csv").write_text("\n".join(rows))
    return root
