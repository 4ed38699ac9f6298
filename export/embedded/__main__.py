"""`python -m edgefer.export.embedded`."""

import logging
from pathlib import Path

import click

from edgefer.edge.artifact import EMBEDDED_FOLDER
from edgefer.edge.core.extras import needs_extra
from edgefer.export.embedded.build import STAGES, Build

_EXISTING = click.Path(exists=True, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("stages", nargs=-1, type=click.Choice(STAGES))
@click.option("--data", type=_EXISTING, required=True, help="Holds ferplus, landmarks and scenes.")
@click.option("--yunet", "yunet_file", type=_EXISTING, required=True, help="YuNet's ONNX file.")
@click.option("--dlib", "predictor_file", type=_EXISTING, required=True, help="Its 68 points.")
@click.option("--work", type=_FOLDER, required=True, help="For checkpoints and labels.")
@click.option("--out", type=_FOLDER, default=EMBEDDED_FOLDER, help="Where the models go.")
def main(stages: tuple[str, ...], **paths: Path) -> None:
    """Train the embedded models: the named stages, or all. A stopped run resumes."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    log = logging.getLogger("edgefer")
    log.setLevel(logging.INFO)
    with needs_extra("tflite"):  # without it, the models would lack their LiteRT forms
        import litert_torch  # noqa: F401
    build = Build(**paths)
    for folder in (build.work, build.out):
        folder.mkdir(parents=True, exist_ok=True)
    for stage in stages or STAGES:
        log.info("making %s", stage)
        getattr(build, stage)()


if __name__ == "__main__":
    main()
