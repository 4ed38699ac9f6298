"""`edgefer enroll`."""

from pathlib import Path
from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.messages import save_artifact
from edgefer.edge.cli.settings import config_option
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.files import check_target, file_identity


@click.command()
@click.argument("data", type=options.PATH)
@options.artifact_output
@click.option(
    "--model", default="default", metavar="M", help="default, or an .efm file fine-tuned from it."
)
@click.option("--only", is_flag=True, help="Give no label but the enrolled ones.")
@options.cropped
@options.pipeline
@config_option(ignoring=("model",))
def enroll(data: Path, output: Path, only: bool, cropped: bool, **pipeline: Any) -> None:
    """Teach the device your own face, or an expression of your own.

    DATA has a folder for each label, such as DATA/neutral and DATA/wink, with about five photos or
    a short recording in each. The labels of the model stay.
    """
    from edgefer.edge.models.photo.network import NetworkModel
    from edgefer.edge.pipeline.recognizer import Recognizer
    from edgefer.edge.tools.enroll.enrolling import can_enrol, enrol
    from edgefer.edge.tools.enroll.faces import read_faces

    check_target(output, [".efm"])
    recognizer = Recognizer(**pipeline)
    if not can_enrol(recognizer.model.artifact):
        raise UsageError(
            f"nobody can be enrolled on {pipeline['model']}",
            hint="use default, or `edgefer train cnn` on expressions with neutral and happiness",
        )
    if file_identity(Path(pipeline["model"])) == file_identity(output):
        raise UsageError(f"{output} is the model to start from", hint="name another output")
    assert isinstance(recognizer.model, NetworkModel)
    faces = read_faces(data, recognizer.finder, recognizer.model.encode, cropped=cropped)
    save_artifact(enrol(recognizer.model, faces, only=only), output)
