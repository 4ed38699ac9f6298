"""How well faces are found, followed and read, through the public API. See docs/benchmarks.md."""

import argparse
import csv
import tempfile
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

import edgefer
from bench.tables import print_table
from edgefer.export.embedded.cards import fairface_shares, holds_fairface_subject
from edgefer.export.embedded.corpus import read_marked_faces, read_photos
from edgefer.export.embedded.pseudo_labels import Teachers, mediapipe_labels
from edgefer.export.embedded.training_data import HELD_OUT_CATS_EVERY

FPS = 30


def count(outcomes):
    outcomes = list(outcomes)
    return f"{sum(outcomes)} of {len(outcomes)} ({100 * np.mean(outcomes):.1f}%)"


def overlap(one, other):
    (x, y, w, h), (u, v, p, q) = one, other
    shared = max(min(x + w, u + p) - max(x, u), 0) * max(min(y + h, v + q) - max(y, v), 0)
    return shared / (w * h + p * q - shared)


def face_at(faces, landmarks):
    box = cv2.boundingRect(landmarks.astype(np.float32))
    return next((face for face in faces if overlap(face.box, box) > 0.5), None)


def on_a_wall(image, landmarks, brightness=1.0, shade=255):
    """The head, cut out as an oval and put in the middle of a plain 640x480 frame."""
    x, y, width, height = cv2.boundingRect(landmarks)
    scale = 150 / width
    matrix = np.array(
        [[scale, 0, 320 - scale * (x + width / 2)], [0, scale, 240 - scale * (y + height / 2)]]
    )
    moved = cv2.warpAffine(image, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    oval = cv2.ellipse(np.zeros_like(moved), ((320, 220), (200, 250), 0), 1, cv2.FILLED)
    frame = np.where(oval, np.rint(moved * brightness), shade).astype(np.uint8)
    return frame, cv2.transform(landmarks[None], matrix)[0]


def play(recognizer, frames):
    recognizer.reset()
    return [recognizer.process(frame, n / FPS).faces for n, frame in enumerate(frames)]


def finding(recognizer, data, sets):
    def faces_in(photo):
        return recognizer.process_photo(photo).faces

    found = fairface_shares(
        sets, lambda i: any(holds_fairface_subject(f.landmarks) for f in faces_in(i))
    )
    yield "FairFace", f"{100 * found['all']:.1f}%"
    for kind in ("group", "age"):
        name, share = min(found[f"by_{kind}"].items(), key=lambda item: item[1])
        yield f"FairFace, the lowest {kind}", f"{100 * share:.1f}% ({name})"
    for pan in (45, 90):
        chosen = [p for p, (a, b) in pointing(sets).items() if abs(a) == pan and abs(b) <= 30]
        yield f"Pointing'04, pan {pan}", count(bool(faces_in(path)) for path in chosen)
    yield (
        "Photos of people in masks",
        count(bool(faces_in(p)) for p in sorted(sets.glob("masks/*"))),
    )
    marked = read_marked_faces(data, "test")
    pairs = [(face_at(faces_in(image), truth), truth) for image, truth in marked]
    yield "Marked test faces", count(face is not None for face, _ in pairs)
    errors = [
        np.linalg.norm(face.landmarks - truth, axis=1).mean()
        / np.linalg.norm(truth[36] - truth[45])
        for face, truth in pairs
        if face
    ]
    yield "Landmark error, of the outer eye distance", f"{100 * np.mean(errors):.2f}%"
    backlit = (on_a_wall(*face, brightness=0.15) for face in marked)
    yield (
        "The same at 15% brightness before a white wall",
        count(face_at(faces_in(frame), truth) is not None for frame, truth in backlit),
    )
    lying = (
        np.rot90(on_a_wall(*face, shade=120)[0], 1 + 2 * (n % 2)) for n, face in enumerate(marked)
    )
    yield (
        "The same lying down, within 1.5 s",
        count(
            any(recognizer.process(frame, n / FPS).faces for n in range(45))
            for frame in lying
            if not recognizer.reset()
        ),
    )
    hits = []
    for listing in sorted(data.glob("group-photos/*.xml")):
        for photo in ElementTree.parse(listing).iter("image"):
            faces = faces_in(listing.with_name(photo.get("file")))
            for box in photo.iter("box"):
                truth = [int(box.get(key)) for key in ("left", "top", "width", "height")]
                hits.append(any(overlap(face.box, truth) > 0.4 for face in faces))
    yield "Faces in group photos", count(hits)


def false_faces(recognizer, data, sets):
    cats = list(read_photos(sets / "cats", 640))[::HELD_OUT_CATS_EVERY]
    kitchens = sorted(sets.glob("rooms/measure/*"))
    for name, photos in (("Held-out cat photos", cats), ("Kitchens", kitchens)):
        yield f"{name} with a face", count(bool(recognizer.process_photo(p).faces) for p in photos)
    for name in ("no-faces", "videos/no-face.mp4"):
        frames = edgefer.frames(data / name)
        yield (
            f"Frames of `{name}` with a face",
            count(bool(recognizer.process(f).faces) for f in frames),
        )


def identities(recognizer, data, sets):
    clips = [[f.grey for f in edgefer.frames(p)] for p in sorted(sets.glob("java-sed-wide/*"))[::5]]
    subjects = {row["path"]: row["subject"] for row in table(sets / "java-sed-wide.csv")}
    people = [
        subjects[f"java-sed-wide/{p.name}"] for p in sorted(sets.glob("java-sed-wide/*"))[::5]
    ]

    def ids(frames):
        return {face.id for faces in play(recognizer, frames) for face in faces}

    yield "Clips of one speaker with one id", count(len(ids(clip)) == 1 for clip in clips)
    covered = ([*c[:25], *[np.full_like(c[0], 60)] * FPS, *c[25 + FPS :]] for c in clips)
    yield "The same across a second of cover", count(len(ids(clip)) == 1 for clip in covered)
    joined = [
        clips[a][-5:] + clips[b][:20]
        for a in range(len(clips))
        for b in (a - 7, a - 19)
        if people[a] != people[b]
    ]
    yield "Two speakers' clips joined, with two ids", count(len(ids(clip)) == 2 for clip in joined)
    photos = [on_a_wall(*face, shade=120)[0] for face in read_marked_faces(data, "test")]
    seen = [faces[0].id for faces in play(recognizer, photos) if faces]
    yield (
        "Unrelated faces in one place, each with a new id",
        count(b > a for a, b in pairwise(seen)),
    )


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def pointing(sets):
    """The pan and tilt of each Pointing'04 photo."""
    rows = table(sets / "pointing04/train_data.csv")
    return {sets / "pointing04" / r["filename"]: (int(r["pan"]), int(r["tilt"])) for r in rows}


def signals(recognizer, data, sets):
    def first_signals(photo, **options):
        faces = recognizer.process_photo(photo, **options).faces
        return faces[0].signals if faces else None

    closed = [first_signals(path, cropped=True) for path in sorted(sets.glob("closed-eyes/*"))]
    everyday = [
        face.signals
        for path in sorted(sets.glob("fairface/measure/*"))
        for face in recognizer.process_photo(path).faces
        if holds_fairface_subject(face.landmarks)
    ]
    scores = [each["eyes_closed"] for each in closed + everyday]
    yield (
        "`eyes_closed`, AUC",
        f"{roc_auc_score([1] * len(closed) + [0] * len(everyday), scores):.3f}",
    )
    smiles = [first_signals(path) for path in sorted(sets.glob("jaffe/*.HA*"))]
    yield (
        "JAFFE's smiles with `eyes_closed` over 0.5",
        count(s["eyes_closed"] > 0.5 for s in smiles),
    )
    turned = [
        (first_signals(path), pan)
        for path, (pan, tilt) in pointing(sets).items()
        if abs(pan) == 90 and abs(tilt) <= 30
    ]
    yield (
        "`yaw` on the right side in full profile",
        count(s["yaw"] * pan < 0 for s, pan in turned if s),
    )
    rng, spreads = np.random.default_rng(0), []
    for face in read_marked_faces(data, "test")[::8]:
        still = on_a_wall(*face, shade=120)[0]
        noisy = (cv2.add(still, rng.normal(0, 5, still.shape), dtype=cv2.CV_8U) for _ in range(40))
        angles = [
            [f[0].signals[n] for n in ("yaw", "pitch", "roll")]
            for f in play(recognizer, noisy)
            if f
        ]
        spreads.append(np.std(angles, axis=0).max())
    yield (
        "Jitter of a still face in noise, mean and worst",
        f"{np.mean(spreads):.2f}, {max(spreads):.2f} degrees",
    )

    def mean_speaking(frames):
        return np.mean(
            [faces[0].signals["speaking"] for faces in play(recognizer, frames) if faces]
        )

    speech = [
        mean_speaking(f.grey for f in edgefer.frames(p))
        for p in sorted(sets.glob("java-sed-wide/*"))[::5]
    ]
    names = (data / "ckplus-whole-sequences.txt").read_text().split()
    poses = (
        [
            cv2.imread(str(p), 0)
            for p in sorted((sets / "ckplus/cohn-kanade-images" / n).glob("*.png"))
        ]
        for n in names
    )
    held = [mean_speaking(frames + frames[-1:] * FPS) for frames in poses]
    auc = roc_auc_score([1] * len(speech) + [0] * len(held), speech + held)
    yield (
        "`speaking`: mean in Java-SED, in CK+'s poses, and AUC",
        f"{np.mean(speech):.2f}, {np.mean(held):.2f}, {auc:.3f}",
    )


def pose_beside_mediapipe(recognizer, sets, teachers, cache):
    """Pointing'04 counts pan toward the picture's left."""
    truths = pointing(sets)
    images = [cv2.imread(str(path)) for path in truths]
    sightings = [recognizer.finder.in_photo(image) for image in images]
    found = [n for n, each in enumerate(sightings) if each]
    theirs = mediapipe_labels(((images[n], sightings[n][0].box) for n in found), teachers, cache)
    both = np.isfinite(theirs.angles[:, 0])
    ours = np.array(
        [(sightings[n][0].attributes.yaw, sightings[n][0].attributes.pitch) for n in found]
    )
    wanted = np.array(list(truths.values()))[found] * (-1, 1)
    for name, angles in (("edgefer", ours), ("MediaPipe", theirs.angles[:, :2])):
        yaw, pitch = np.abs(angles - wanted)[both].mean(axis=0)
        yield (
            f"Error in yaw and pitch on {both.sum()} faces, {name}",
            f"{yaw:.1f}, {pitch:.1f} degrees",
        )


PARTS = {part.__name__: part for part in (finding, false_faces, identities, signals)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with landmarks and videos")
    parser.add_argument("sets", type=Path, help="the folder with fairface and the research sets")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--mediapipe", type=Path, help="a Python with MediaPipe, to compare pose")
    given = parser.parse_args()
    recognizer = edgefer.Recognizer()
    for name in given.parts:
        rows = PARTS[name](recognizer, given.data, given.sets)
        print_table(name, {row: {"result": value} for row, value in rows})
    if given.mediapipe:
        task = given.sets / "models/face_landmarker.task"
        teachers = Teachers(Path(), Path(), task, given.mediapipe)
        with tempfile.TemporaryDirectory() as folder:
            rows = pose_beside_mediapipe(recognizer, given.sets, teachers, Path(folder, "pose.npz"))
            print_table("pose", {row: {"result": value} for row, value in rows})


if __name__ == "__main__":
    main()
