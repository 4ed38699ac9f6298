"""What the survey's deep methods share: a paper variant, and a small one built on `default`."""

from abc import abstractmethod
from typing import TypeVar

from torch import nn

from edgefer.edge.faces.choices import EMBEDDED
from edgefer.export.deep.embedded_start import embedded_network, embedded_size
from edgefer.export.recipes.networks import SURVEY_SIZE, NetworkRecipe, NetworkSettings

_Settings = TypeVar("_Settings", bound=NetworkSettings)


class SurveyRecipe(NetworkRecipe[_Settings]):
    paper_size = SURVEY_SIZE
    paper_backbone = "none"
    paper_reads_colour = True
    reads_landmarks = False

    @abstractmethod
    def paper_network(self, settings: _Settings, classes: int) -> nn.Module: ...

    @abstractmethod
    def small_network(self, embedded: nn.Sequential, classes: int) -> nn.Module:
        """The method's idea added to `embedded_network`, so that at first it answers as that."""

    def build(self, settings: _Settings, labels: list[str]) -> nn.Module:
        if settings.as_paper:
            return self.paper_network(settings, len(labels))
        return self.small_network(embedded_network(labels), len(labels))

    def input_size(self, settings: _Settings) -> int:
        if settings.as_paper:
            return settings.size or self.paper_size
        return embedded_size(settings.size)

    def reads(self, settings: _Settings) -> set[str]:
        colour = settings.as_paper and self.paper_reads_colour
        wanted = {"colour": colour, "landmarks": self.reads_landmarks}
        return {name for name, is_wanted in wanted.items() if is_wanted}

    def describe_network(self, settings: _Settings) -> str:
        return self.paper_backbone if settings.as_paper else EMBEDDED
