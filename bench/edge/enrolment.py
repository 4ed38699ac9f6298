"""Enrolled models on JAFFE: accuracy for the person and for strangers, and what they cost."""

import argparse
import logging
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import edgefer
from bench.edge.accuracy import ck_photos, jaffe_photos, score_photos
from bench.tables import command_cost, median_ms, on_one_core, print_table
from edgefer.edge.sources.opening import DEMO_CLIP
from edgefer.edge.sources.photos import read_photo
from edgefer.edge.tools.enroll.enrolling import enrol
from edgefer.edge.tools.enroll.faces import read_faces


def lay_out(photos, folder):
    for path, label in photos:
        (folder / label).mkdir(exist_ok=True)
        shutil.copy(path, folder / label)
    return folder


def enrolled(photos, default):
    with tempfile.TemporaryDirectory() as folder:
        data = lay_out(photos, Path(folder))
        faces = read_faces(data, default.finder, default.model.encode, cropped=False)
    return edgefer.Recognizer(enrol(default.model, faces))


def accuracy(sets):
    default, people, rows = edgefer.Recognizer(), defaultdict(list), defaultdict(list)
    for path, label in jaffe_photos(sets):
        people[path.name[:2]].append((path, label))
    strangers = [(read_photo(path), label) for path, label in ck_photos(sets)]
    for photos in people.values():
        # The person's first photo of each expression, under the usual and under made-up labels.
        for title, prefix in (("The person's other photos", ""), ("The same, own labels", "my ")):
            own = [(path, prefix + label) for path, label in photos]
            taught = list({label: (path, label) for path, label in reversed(own)}.values())
            recognizer, others = enrolled(taught, default), sorted(set(own) - set(taught))
            rows[title].append(score_photos(recognizer, others)["accuracy"])
            if not prefix:
                rows["`default` on those"].append(score_photos(default, others)["accuracy"])
                rows["Strangers: CK+ photos"].append(
                    score_photos(recognizer, strangers)["accuracy"]
                )
    print_table("% right", {n: {"mean": np.mean(v), "least": min(v)} for n, v in rows.items()})


def speed(sets):
    on_one_core()
    by_label = defaultdict(list)
    for path, label in jaffe_photos(sets):
        by_label[label].append((path, label))
    with tempfile.TemporaryDirectory() as folder:
        data = lay_out([photo for own in by_label.values() for photo in own[:5]], Path(folder))
        print(
            f"enrolling 35 photos: {command_cost('enroll', data, '-o', data / 'me.efm')[0]:.2f} s"
        )
        recognizers = [edgefer.Recognizer(model) for model in (data / "me.efm", "default")]
    clip = list(edgefer.frames(DEMO_CLIP))
    rounds = [
        [median_ms(lambda r=r: list(map(r.process, clip)), repeats=3) for r in recognizers]
        for _ in range(5)
    ]
    own_ms, default_ms = np.median(rounds, axis=0) / len(clip)
    print(f"a frame: {own_ms:.3f} ms, {own_ms / default_ms:.2f} times `default`'s")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["accuracy", "speed"])
    parser.add_argument("sets", type=Path, help="the folder with jaffe and ckplus")
    given = parser.parse_args()
    {"accuracy": accuracy, "speed": speed}[given.table](given.sets)
