"""`edgefer enroll`."""

from pathlib import Path
from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.messages import save_artifact
from edgefer.edge.cli.settings import config_option
from edgefer.edge.core.files import check_target


@click.command()
@click.argument("data", type=options.PATH)
@options.artifact_output
@click.option("--only", is_flag=True, help="Give no label but the enrolled ones.")
@options.cropped
@options.pipeline
@config_option()
def enroll(data: Path, output: Path, only: bool, cropped: bool, **pipeline: Any) -> None:
    """Teach the device your own face, or an expression of your own.

    DATA has a folder for each label, such as DATA/neutral and DATA/wink, with about five photos or
    a short recording in each. The labels of the default model stay.
    """
    from edgefer.edge.models.photo.network import NetworkModel
    from edgefer.edge.pipeline.recognizer import Recognizer
    from edgefer.edge.tools.enroll.enrolling import enrol
    from edgefer.edge.tools.enroll.faces import read_faces

    check_target(output, [".efm"])
    recognizer = Recognizer(**pipeline)
    assert isinstance(recognizer.model, NetworkModel)
    faces = read_faces(data, recognizer.finder, recognizer.model.encode, cropped=cropped)
    save_artifact(enrol(recognizer.model, faces, only=only), output)
