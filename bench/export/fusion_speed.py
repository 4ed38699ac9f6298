"""HOG-HOF and fusion against the same steps in OpenCV, NumPy and PyTorch, on one core."""

import sys
from pathlib import Path

import cv2
import numpy as np
import timm
import torch

import edgefer
from bench.tables import median_ms, on_one_core, print_races
from edgefer.edge.faces.demo import demo_faces
from edgefer.edge.models.sequence.fusion import encoder as sizes
from edgefer.export.recipes.untrained import make_untrained

sys.path.append(str(Path(__file__).parents[2] / "tests"))
import histogram_oracle as oracle

FRAMES = range(78, 78 + sizes.STEPS)


def cropped(face, side):
    """The box around a face's landmarks at `side` x `side`, and the landmarks in that picture."""
    left, top, width, height = cv2.boundingRect(face.landmarks)
    picture = cv2.resize(face.image[top : top + height, left : left + width], (side, side))
    return picture, (face.landmarks - (left, top)) * side / (width, height)


def baseline_histograms(faces):
    """Farneback's flow and the histograms, on crops of the size that edgefer uses."""
    histograms = []
    previous = None
    for face in faces:
        picture, points = cropped(face, sizes.SIDE)
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        options = {"radius": sizes.HOG_RADIUS, "bins": sizes.HOG_BINS}
        histograms.append(oracle.gradient_histograms(grey, points[sizes.HOG_POINTS], **options))
        if previous is not None:
            flow = cv2.calcOpticalFlowFarneback(previous, grey, None, 0.5, 2, 9, 2, 5, 1.1, 0)
            options = {"radius": sizes.HOF_RADIUS, "bins": sizes.HOF_BINS}
            histograms.append(oracle.flow_histograms(flow, points[sizes.HOF_POINTS], **options))
        previous = grey
    return histograms


def baseline_vgg19(faces):
    """VGG19 up to its second dense layer. Untrained weights take the same time as trained ones."""
    vgg = timm.create_model("vgg19", num_classes=0).eval().to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def run():
        crops = np.stack([cropped(face, 224)[0] for face in faces])
        return vgg(torch.from_numpy(crops).permute(0, 3, 1, 2) / 255)

    return run


def edgefer_ms(faces, recipe, *settings, repeats=30):
    """From faces that are already found to the clip's scores."""
    artifact = make_untrained(recipe, ["clips=16", *settings])
    model = edgefer.Recognizer(artifact, threads=1, for_timing=True).model
    times_s = np.array([face.time_s for face in faces])

    def run():
        faces[0].memory.clear()
        return model.score_clip(np.stack([model.describe(face) for face in faces]), times_s)

    return median_ms(run, repeats=repeats)


def main():
    on_one_core()
    faces = demo_faces(FRAMES)
    # The baselines stop before the LSTMs and the SVM, which edgefer's times include.
    histograms = "OpenCV and NumPy", median_ms(baseline_histograms, faces)
    paper = (
        "That, and VGG19 in PyTorch",
        histograms[1] + median_ms(baseline_vgg19(faces), repeats=1),
    )
    paper_ms = edgefer_ms(faces, "fusion", "variant=paper", repeats=3)
    print_races(
        "The same work, on 16 faces",
        [
            ("`hoghof-svm`", edgefer_ms(faces, "hoghof-svm"), *histograms),
            ("`fusion`, `variant=paper`", paper_ms, *paper),
        ],
    )
    print_races("With a smaller network", [("`fusion`", edgefer_ms(faces, "fusion"), *paper)])


if __name__ == "__main__":
    main()
