"""How long `edgefer train` takes on 2,000 photos: FER-2013's, enlarged to 320x320."""

import argparse
import tempfile
from pathlib import Path

import cv2

from bench.tables import command_cost
from edgefer.export.datasets.reading import read_dataset

PHOTOS = 2000

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder with FER-2013")
    parser.add_argument("--recipes", nargs="*", default=["cnn"])
    given = parser.parse_args()
    samples = read_dataset(given.folder).in_part("training").samples[:PHOTOS]
    with tempfile.TemporaryDirectory() as name:
        for number, sample in enumerate(samples):
            (folder := Path(name, sample.label)).mkdir(exist_ok=True)
            face = cv2.resize(sample.pixels, (192, 192))
            photo = cv2.copyMakeBorder(face, 64, 64, 64, 64, cv2.BORDER_REPLICATE)
            cv2.imwrite(str(folder / f"{number}.jpg"), photo)
        for recipe in given.recipes:
            seconds, peak_mb = command_cost("train", recipe, name, "-o", Path(name, "m.efm"))
            print(f"{recipe}: {seconds:.0f} s, {peak_mb:.0f} MB", flush=True)
