"""`python -m edgefer.export.embedded`."""

import logging
from pathlib import Path

import click

from edgefer.edge.artifact import EMBEDDED_FOLDER
from edgefer.edge.core.extras import needs_extra
from edgefer.export.embedded.build import STAGES, Build
from edgefer.export.embedded.pseudo_labels import Teachers

_EXISTING = click.Path(exists=True, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("stages", nargs=-1, type=click.Choice(STAGES))
@click.option("--data", type=_EXISTING, required=True, help="The folder of docs/training.md.")
@click.option("--yunet", type=_EXISTING, required=True, help="YuNet's ONNX file.")
@click.option("--dlib", type=_EXISTING, required=True, help="dlib's 68-point predictor.")
@click.option("--face-landmarker", type=_EXISTING, required=True, help="MediaPipe's .task file.")
@click.option("--mediapipe-python", type=_EXISTING, required=True, help="A Python with MediaPipe.")
@click.option("--work", type=_FOLDER, required=True, help="For checkpoints and labels.")
@click.option("--out", type=_FOLDER, default=EMBEDDED_FOLDER, help="Where the models go.")
@click.option(
    "--effort",
    type=click.FloatRange(0, 10),
    default=1.0,
    help="Train for this share of the usual steps, as a trial.",
)
def main(
    stages: tuple[str, ...], data: Path, work: Path, out: Path, effort: float, **teachers: Path
) -> None:
    """Train the embedded models: the named stages, or all. A stopped run resumes."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    log = logging.getLogger("edgefer")
    log.setLevel(logging.INFO)
    with needs_extra("tflite"):  # without it, the models would lack their LiteRT forms
        import litert_torch  # noqa: F401
    for folder in (work, out):
        folder.mkdir(parents=True, exist_ok=True)
    build = Build(data, work, out, Teachers(**teachers), effort)
    for stage in stages or STAGES:
        log.info("making %s", stage)
        getattr(build, stage)()


if __name__ == "__main__":
    main()
