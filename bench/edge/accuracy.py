"""How well the embedded models name expressions, through the public API. See docs/benchmarks.md."""

import argparse
import csv
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import edgefer
from bench.tables import print_table
from edgefer.edge.core.labels import EXPRESSIONS, NEUTRAL, canonical_label
from edgefer.export.embedded.cards import fairface_shares, holds_fairface_subject
from edgefer.export.embedded.corpus import read_ferplus, read_marked_faces

FADE_FPS = 15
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
    return summary([label for _, label in photos], [(f and f[0].label) or "" for f in found])


def score_sequences(recognizer, sequences, scale):
    guesses = []
    for paths, _ in sequences:
        frames = (cv2.imread(str(path)) for path in paths)
        small = (
            cv2.resize(f, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for f in frames
        )
        guesses.append(edgefer.classify(small, recognizer).label or "")
    return summary([label for _, label in sequences], guesses)


def affectnet_photos(sets):
    listings = sorted(sets.glob("affectnet/*.txt"))
    return [(p.with_suffix(".jpg"), EXPRESSIONS[int(p.read_text().split()[0])]) for p in listings]


def ferplus_photos(data):
    test = read_ferplus(data, "PrivateTest")
    return list(zip(test.images, np.array(EXPRESSIONS)[test.labels], strict=True))


def stretched(photos, factor):
    images = ((cv2.imread(str(path), 0), label) for path, label in photos)
    return [(cv2.resize(image, None, fx=factor, fy=1), label) for image, label in images]


def photo_rows(model, data, sets):
    recognizer, sequences = edgefer.Recognizer(model), ck_sequences(sets)
    whole = [sequences[name] for name in (data / "ckplus-whole-sequences.txt").read_text().split()]
    yield "AffectNet", score_photos(recognizer, affectnet_photos(sets))
    yield "FERPlus test", score_photos(recognizer, ferplus_photos(data), cropped=True)
    yield "CK+ photos", score_photos(recognizer, ck_photos(sets))
    for name, factor in (("3/4", 3 / 4), ("4/3", 4 / 3)):
        yield (
            f"CK+ photos at {name} width",
            score_photos(recognizer, stretched(ck_photos(sets), factor)),
        )
    yield "JAFFE", score_photos(recognizer, jaffe_photos(sets))
    yield "CK+ sequences", score_sequences(recognizer, whole, 1)
    yield "The same at half size", score_sequences(recognizer, whole, 0.5)


def rest_pairs(sets):
    """For each expressive photo of JAFFE and CK+, a neutral photo of the same person."""
    jaffe = jaffe_photos(sets)
    rests = {path.name[:2]: path for path, label in jaffe if label == NEUTRAL}
    yield "JAFFE", [(rests[p.name[:2]], p, label) for p, label in jaffe if label != NEUTRAL]
    sequences = ck_sequences(sets).values()
    yield (
        "CK+",
        [(frames[0], frames[-1], label) for frames, label in sequences if label != "contempt"],
    )


def faded_in(recognizer, rest, peak):
    """3 s of rest, half a second of fading and a second of the expression: the two last labels."""
    rest, peak = (cv2.imread(str(path), 0) for path in (rest, peak))
    shares = [0] * 3 * FADE_FPS + np.linspace(0, 1, FADE_FPS // 2).tolist() + [1] * FADE_FPS
    recognizer.reset()
    labels = []
    for number, share in enumerate(shares):
        frame = cv2.addWeighted(rest, 1 - share, peak, share, 0)
        faces = recognizer.process(frame, number / FADE_FPS).faces
        labels.append(faces[0].label if faces else None)
    return labels[3 * FADE_FPS - 1], labels[-1]


def live_rows(model, data, sets):
    recognizer = edgefer.Recognizer(model)
    for name, pairs in rest_pairs(sets):
        outcomes = [(*faded_in(recognizer, rest, peak), label) for rest, peak, label in pairs]
        yield (
            f"{name} faded in after rest, % right",
            percent(end == label for _, end, label in outcomes),
        )
        yield f"{name}'s rest, % neutral", percent(rest == NEUTRAL for rest, _, _ in outcomes)
    with (sets / "java-sed-wide.csv").open(newline="") as table:
        clips = [
            (sets / row["path"], canonical_label(row["label"])) for row in csv.DictReader(table)
        ]
    guesses = [(edgefer.classify(path, recognizer).label, label) for path, label in clips]
    yield "Java-SED's 40 neutral clips called neutral", guesses.count((NEUTRAL, NEUTRAL))
    yield (
        "Its other 200, % right",
        percent(guess == label for guess, label in guesses if label != NEUTRAL),
    )
    neutral = [label_changes(recognizer, path) for path, label in clips if label == NEUTRAL]
    changes, seconds = np.sum(neutral, axis=0)
    yield "Label changes a minute in the neutral clips", float(60 * changes / seconds)
    laugh = data / "videos/crying-to-laughing.mp4"
    yield "Label changes in `crying-to-laughing.mp4`", label_changes(recognizer, laugh)[0]


def label_changes(recognizer, path):
    recognizer.reset()
    results = [recognizer.process(frame) for frame in edgefer.frames(path)]
    labels = [result.faces[0].label for result in results if result.faces]
    return sum(a != b for a, b in pairwise(labels)), results[-1].moment.time_s


def percent(outcomes):
    return float(100 * np.mean(list(outcomes)))


def calibration_error(faces, truths, bins=15):
    """The expected calibration error of the faces that have a label."""
    rows = np.array(
        [(f.confidence, f.label == t) for f, t in zip(faces, truths, strict=True) if f.label]
    )
    places = np.minimum((rows[:, 0] * bins).astype(int), bins - 1)
    return float(100 * np.abs(np.bincount(places, rows[:, 0] - rows[:, 1])).sum() / len(rows))


def caution_rows(model, data, sets):
    recognizer = edgefer.Recognizer(model)

    def is_expressive(image):
        faces = recognizer.process_photo(image).faces
        own = [face.label for face in faces if holds_fairface_subject(face.landmarks)]
        return bool(own) and own[0] not in (NEUTRAL, "happiness", None)

    shares = fairface_shares(sets, is_expressive)
    yield "FairFace called neither neutral nor happy, %", 100 * shares["all"]
    yield "The same in the highest group, %", 100 * max(shares["by_group"].values())
    masked = [
        f for path in sorted(sets.glob("masks/*")) for f in recognizer.process_photo(path).faces
    ]
    yield "Masked faces without a label, %", percent(face.label is None for face in masked)
    yield (
        "Masked faces given an expression, %",
        percent(f.label not in (None, NEUTRAL) for f in masked),
    )
    clean = [path for path, _ in ck_photos(sets) + jaffe_photos(sets)]
    clean += [image for image, _ in read_marked_faces(data, "test")]
    firsts = [face for photo in clean for face in recognizer.process_photo(photo).faces[:1]]
    yield "Clean faces without a label, %", percent(face.label is None for face in firsts)
    images, truths = zip(*ferplus_photos(data), strict=True)
    faces = [recognizer.process_photo(image, cropped=True).faces[0] for image in images]
    yield "Calibration error on FERPlus, %", calibration_error(faces, truths)


def agreement_rows(model, data, sets):
    clips = [[f.grey for f in edgefer.frames(p)] for p in sorted(sets.glob("java-sed-wide/*"))[::7]]

    def labels(engine, precision):
        recognizer = edgefer.Recognizer(model, engine=engine, precision=precision)
        for clip in clips:
            recognizer.reset()
            for number, frame in enumerate(clip):
                yield [face.label for face in recognizer.process(frame, number / 30).faces]

    reference = list(labels("onnx", "float"))
    for form in (("onnx", "int8"), ("litert", "float"), ("litert", "int8")):
        differing = percent(a != b for a, b in zip(labels(*form), reference, strict=True))
        yield f"Frame labels of {' '.join(form)} that differ from onnx float, %", differing


PARTS = {
    "photos": photo_rows,
    "live": live_rows,
    "caution": caution_rows,
    "agreement": agreement_rows,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with ferplus, landmarks and videos")
    parser.add_argument("sets", type=Path, help="the folder with fairface and the research sets")
    parser.add_argument("--model", default="default")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    given = parser.parse_args()
    for name in given.parts:
        rows = PARTS[name](given.model, given.data, given.sets)
        print_table(name, {row: v if isinstance(v, dict) else {"result": v} for row, v in rows})


if __name__ == "__main__":
    main()
