"""Each recipe at its real size with made-up weights, so that a board can time it by name.

A skeleton is an untrained `.efm` file whose weights repeat a short pattern. Packed once more with
xz, 100 MB of network take a few kilobytes. `edgefer.export.recipes.skeletons` writes them.
"""

import lzma
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from edgefer.edge.artifact import EMBEDDED_MODELS, artifact_path
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.text import without_secrets
from edgefer.edge.outputs.storage import reporting_errors

FOLDER = Path(__file__).with_name("recipes")
VARIANTS = ("default", "paper")


class Skeleton(NamedTuple):
    recipe: str
    variant: str

    @property
    def name(self) -> str:
        """As `--model` takes it, which is also how `edgefer compare` names a variant."""
        return self.recipe if self.variant == "default" else f"{self.recipe}:variant={self.variant}"

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.recipe}.{self.variant}.efm.xz"


def skeletons() -> list[Skeleton]:
    return sorted(Skeleton(*path.name.split(".")[:2]) for path in FOLDER.glob("*.efm.xz"))


def find_skeleton(model: str) -> Skeleton | None:
    """The skeleton of this name, unless a file has the name too."""
    if artifact_path(model).is_file():
        return None
    name = model.removesuffix(":variant=default")
    return next((skeleton for skeleton in skeletons() if skeleton.name == name), None)


@contextmanager
def model_file(model: str) -> Iterator[str]:
    """What `Recognizer` takes for a model or for a recipe, whose skeleton is unpacked meanwhile."""
    if skeleton := find_skeleton(model):
        with tempfile.TemporaryDirectory(prefix="edgefer-") as folder:
            path = Path(folder, skeleton.path.stem)
            with reporting_errors(path):
                path.write_bytes(lzma.decompress(skeleton.path.read_bytes()))
            yield str(path)
    elif artifact_path(model).is_file():
        yield model
    else:
        names = dict.fromkeys([*EMBEDDED_MODELS, *(skeleton.recipe for skeleton in skeletons())])
        raise ModelError(
            f"no model {without_secrets(model)}",
            hint=f"give an .efm file or one of {', '.join(names)}; a recipe may end in "
            ":variant=paper",
        )
