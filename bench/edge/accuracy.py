"""Every accuracy figure of the embedded models, through the public API. See docs/benchmarks.md."""

import argparse
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

import edgefer
from bench.tables import print_table
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.export.embedded.corpus import read_ferplus, read_marked_faces

CK_LABELS = ("neutral", *(label for label in EXPRESSIONS if label != "neutral"))
JAFFE_LABELS = {label[:2].upper(): label for label in EXPRESSIONS} | {"HA": "happiness"}


def ck_sequences(sets):
    """The frames and the label of each labelled CK+ sequence, by its name."""
    root = sets / "ckplus"
    return {
        (name := path.parent.relative_to(root / "Emotion").as_posix()): (
            sorted((root / "cohn-kanade-images" / name).glob("*.png")),
            CK_LABELS[int(float(path.read_text()))],
        )
        for path in sorted(root.glob("Emotion/*/*/*.txt"))
    }


def ck_photos(sets):
    sequences = list(ck_sequences(sets).values())
    peaks = [(frames[-1], label) for frames, label in sequences if label != "contempt"]
    return peaks + [(frames[0], "neutral") for frames, _ in sequences[::3]]


def jaffe_photos(sets):
    return [(path, JAFFE_LABELS[path.name[3:5]]) for path in sorted(sets.glob("jaffe/*.tiff"))]


def summary(truths, guesses):
    truths, right = np.array(truths), np.array(truths) == np.array(guesses)
    recalls = {label: 100 * right[truths == label].mean() for label in np.unique(truths)}
    mean_recall = np.mean(list(recalls.values()))
    return {"n": len(truths), "accuracy": 100 * right.mean(), "mean recall": mean_recall, **recalls}


def score_photos(recognizer, photos, cropped=False):
    found = [recognizer.process_photo(photo, cropped=cropped).faces for photo, _ in photos]
    return summary([label for _, label in photos], [f[0].label if f else "" for f in found])


def score_sequences(recognizer, sequences, scale):
    guesses = []
    for paths, _ in sequences:
        frames = (cv2.imread(str(path)) for path in paths)
        small = (
            cv2.resize(f, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for f in frames
        )
        guesses.append(edgefer.classify(small, recognizer).label or "")
    return summary([label for _, label in sequences], guesses)


def expression_rows(data, sets):
    ferplus, sequences = read_ferplus(data, "PrivateTest"), ck_sequences(sets)
    fer_photos = list(zip(ferplus.images, np.array(EXPRESSIONS)[ferplus.labels], strict=True))
    whole = [sequences[name] for name in (data / "ckplus-whole-sequences.txt").read_text().split()]
    for model in ("default", "geometry"):
        recognizer = edgefer.Recognizer(model)
        yield f"`{model}`, FERPlus test", score_photos(recognizer, fer_photos, cropped=True)
        yield f"`{model}`, CK+ photos", score_photos(recognizer, ck_photos(sets))
        yield f"`{model}`, JAFFE", score_photos(recognizer, jaffe_photos(sets))
        yield f"`{model}`, CK+ sequences", score_sequences(recognizer, whole, 1)
        yield f"`{model}`, the same at half size", score_sequences(recognizer, whole, 0.5)


def overlap(one, other):
    (x, y, w, h), (u, v, p, q) = one, other
    shared = max(min(x + w, u + p) - max(x, u), 0) * max(min(y + h, v + q) - max(y, v), 0)
    return shared / (w * h + p * q - shared)


def face_rows(data):
    recognizer, errors, marked = edgefer.Recognizer(), [], read_marked_faces(data, "test")
    for image, truth in marked:
        for face in recognizer.process_photo(image).faces:
            if overlap(face.box, cv2.boundingRect(truth)) > 0.5:
                error = np.linalg.norm(face.landmarks - truth, axis=1).mean()
                errors.append(error / np.linalg.norm(truth[36] - truth[45]))
                break
    yield "Marked test faces found", f"{len(errors)} of {len(marked)}"
    yield "Landmark error, % of the outer eye distance", float(100 * np.mean(errors))
    hits = []
    for listing in sorted(data.glob("group-photos/*.xml")):
        for photo in ElementTree.parse(listing).iter("image"):
            faces = recognizer.process_photo(listing.with_name(photo.get("file"))).faces
            for box in photo.iter("box"):
                truth = [int(box.get(key)) for key in ("left", "top", "width", "height")]
                hits.append(any(overlap(face.box, truth) > 0.4 for face in faces))
    yield "Faces found in group photos", f"{sum(hits)} of {len(hits)}"
    for name in ("no-faces", "videos/no-face.mp4"):
        counts = [len(recognizer.process(frame).faces) for frame in edgefer.frames(data / name)]
        yield f"False faces in `{name}`", f"{sum(counts)} in {len(counts)} frames"
    for model in ("default", "geometry"):
        recognizer = edgefer.Recognizer(model)
        results = map(recognizer.process, edgefer.frames(data / "videos/crying-to-laughing.mp4"))
        labels = [result.faces[0].label for result in results if result.faces]
        changes = sum(before != after for before, after in pairwise(labels))
        yield f"Label changes in `crying-to-laughing.mp4`, `{model}`", changes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ferplus, landmarks and videos")
    parser.add_argument("sets", type=Path, help="the folder with ckplus and jaffe")
    given = parser.parse_args()
    print_table("Faces", {name: {"result": value} for name, value in face_rows(given.data)})
    print_table("%", dict(expression_rows(given.data, given.sets)))


if __name__ == "__main__":
    main()
