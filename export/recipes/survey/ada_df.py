"""`ada-df`: adaptive distribution fusion (Liu et al. 2023).

An auxiliary branch learns the labels, and its scores show how ambiguous each face is. The target
branch, which alone is exported, learns a blend of those scores and the mean scores of the class.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.export.deep.classifier import Batch, WithOwnLoss
from edgefer.export.deep.layers import OPEN_GATE, PreciseLinear, zeroed
from edgefer.export.deep.pretrained import TimmNetwork
from edgefer.export.recipes.networks import NetworkSettings
from edgefer.export.recipes.survey.base import SurveyRecipe

MIN_OWN_SHARE = 0.7
"""A class distribution that gives its own label less is replaced by a smoothed label."""
MIN_ATTENTION = 0.2
CLEAR_SHARE = 0.7
RANK_MARGIN = 0.07
RAMP_EPOCHS = 3


class Branch(nn.Module):
    """Gives logits scaled by an attention weight, which is low for an ambiguous face; and that."""

    def __init__(self, body: nn.Module, head: nn.Linear) -> None:
        super().__init__()
        self.body = body
        self.head = head
        self.attention = zeroed(PreciseLinear(head.in_features, 1), OPEN_GATE)

    def forward(self, shared: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(shared)
        attention = self.attention(features).sigmoid()
        return attention * self.head(features), attention


class AdaDf(WithOwnLoss):
    def __init__(self, shared: nn.Module, body: nn.Module, head: nn.Linear) -> None:
        super().__init__()
        self.shared = shared
        self.target = Branch(body, head)
        self.auxiliary = copy.deepcopy(self.target)
        # These are buffers, so that a checkpoint holds them.
        self.class_totals = nn.Buffer(torch.zeros(head.out_features, head.out_features))
        self.epoch = nn.Buffer(torch.zeros(()))

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.target(self.shared(pixels))[0]
        return logits

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        shared = self.shared(batch.pixels)
        logits, own_attention = self.target(shared)
        auxiliary_logits, auxiliary_attention = self.auxiliary(shared)
        attention = (own_attention + auxiliary_attention) / 2
        fused = self.fused(auxiliary_logits.softmax(1), attention, batch)
        divergence = functional.kl_div(logits.log_softmax(1), fused, reduction="batchmean")
        label_loss = functional.cross_entropy(auxiliary_logits, batch.targets)

        # The auxiliary branch leads for the first epochs, and the target branch from then on.
        self.epoch.add_(batch.epoch_share)
        progress = self.epoch / RAMP_EPOCHS
        target_weight = torch.exp(-((1 - progress.clamp(max=1)) ** 2))
        auxiliary_weight = torch.exp(-((1 - 1 / progress.clamp(min=1)) ** 2))
        weighted = target_weight * divergence + auxiliary_weight * label_loss
        return logits, weighted + _rank_loss(attention)

    @torch.no_grad()
    def fused(self, mined: Tensor, attention: Tensor, batch: Batch) -> Tensor:
        """For a clear face, its class's distribution; for an ambiguous one, its `mined` one."""
        labels = batch.targets.argmax(1)
        # Totals that fade over one epoch stand in for a second pass over the training set.
        self.class_totals.mul_(max(1 - batch.epoch_share, 0)).index_add_(0, labels, mined)
        means = functional.normalize(self.class_totals, p=1)
        smoothed = torch.full_like(means, (1 - MIN_OWN_SHARE) / (len(means) - 1))
        is_trusted = means.diagonal()[:, None] >= MIN_OWN_SHARE
        by_class = torch.where(is_trusted, means, smoothed.fill_diagonal_(MIN_OWN_SHARE))
        clearness = (attention - attention.min()) / (attention.max() - attention.min() + 1e-6)
        return torch.lerp(mined, by_class[labels], MIN_ATTENTION + (1 - MIN_ATTENTION) * clearness)


def _rank_loss(attention: Tensor) -> Tensor:
    """Keeps the attention of a batch's clearest faces above that of the rest."""
    ranked = attention.flatten().sort(descending=True).values
    clear = int(CLEAR_SHARE * len(ranked))
    return functional.relu(RANK_MARGIN - ranked[:clear].mean() + ranked[clear:].mean())


class AdaDfRecipe(SurveyRecipe[NetworkSettings]):
    settings_type = NetworkSettings
    paper_backbone = "resnet18.tv_in1k"

    def paper_network(self, settings: NetworkSettings, classes: int) -> nn.Module:
        start = TimmNetwork(self.paper_backbone, pretrained=not settings.untrained)
        resnet = start.network
        shared = nn.Sequential(
            start.scaling, resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool, resnet.layer1
        )
        body = nn.Sequential(resnet.layer2, resnet.layer3, resnet.layer4, resnet.global_pool)
        head = PreciseLinear(resnet.num_features, classes)
        return AdaDf(shared.requires_grad_(False), body, head)

    def small_network(self, embedded: nn.Sequential, classes: int) -> nn.Module:
        *body, head = embedded
        assert isinstance(head, nn.Linear)
        return AdaDf(nn.Sequential(*body[:2]), nn.Sequential(*body[2:]), head)
