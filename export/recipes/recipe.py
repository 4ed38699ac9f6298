"""What training and evaluation need from a recipe."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from edgefer.edge.artifact import Artifact
from edgefer.export.extraction import Encoder, Example
from edgefer.export.settings import Setting


class Recipe(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> Mapping[str, Setting]: ...

    @property
    def needs_movement(self) -> bool: ...

    @property
    def reads_pixels(self) -> bool: ...

    def encoder(self, settings: Mapping[str, Any], *, pretrained: bool = True) -> Encoder | None:
        """What turns a clip into an example's features; None if they are its landmarks."""

    def fit(
        self, examples: Sequence[Example], settings: Mapping[str, Any], encoder: Encoder | None
    ) -> Artifact:
        """Learn from examples that all have a face, and check the artifact against what was fitted.

        The caller adds the landmarker and the data's part of the card.
        """
