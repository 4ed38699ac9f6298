"""The expression teacher: CLIP's ViT-B/16 image encoder, fine-tuned on FERPlus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from timm.optim._param_groups import param_groups_layer_decay
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import crop
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.augmentation import degrade, random_view
from edgefer.export.deep.loop import DEVICE, fit
from edgefer.export.embedded.workers import made_ahead

BACKBONE = "vit_base_patch16_clip_quickgelu_224.openai"
BACKBONE_FILE = "open_clip_pytorch_model.bin"  # timm takes its safetensors twin
SIZE = 112
"""This gives 50 tokens instead of 197, and is still finer than FER-2013's pictures."""
BATCH = 192
STEPS = 1000
RATE = 6e-5
LAYER_DECAY = 0.8
"""Each block learns at this share of the next one's rate, and so keeps more of CLIP."""
HEAD_RATE = 5e-4


class Teacher(nn.Module):
    """Aligned grey faces of side `SIZE` to expression logits."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder: Any = timm.create_model(
            BACKBONE,
            pretrained=True,
            pretrained_cfg_overlay={"hf_hub_filename": BACKBONE_FILE},
            img_size=SIZE,
            num_classes=len(EXPRESSIONS),
            drop_path_rate=0.1,
        )

    def forward(self, faces: Tensor) -> Tensor:
        logits: Tensor = self.encoder(((faces - 115) / 68).expand(-1, 3, -1, -1))
        return logits.float()


def train_teacher(
    faces: Sequence[tuple[Image, CropBox]], targets: Array, checkpoint: Path, steps: int = STEPS
) -> Teacher:
    torch.manual_seed(0)
    teacher = Teacher().to(DEVICE)
    chances = balanced_chances(targets, power=0.5)

    def make_batch(rng: np.random.Generator) -> tuple[Array, Array]:
        chosen = rng.choice(len(targets), BATCH, p=chances)
        drawn = map(faces.__getitem__, chosen)
        views = [crop(*random_view(image, box, rng), SIZE) for image, box in drawn]
        return np.stack([degrade(view, rng, 0.3) for view in views]), targets[chosen]

    batches = made_ahead(make_batch, steps)

    def batch_loss(_: np.random.Generator) -> Tensor:
        pictures, votes = (part.to(DEVICE) for part in next(batches))
        return functional.cross_entropy(teacher(pictures[:, None].float()), votes)

    groups = param_groups_layer_decay(teacher.encoder, weight_decay=0.05, layer_decay=LAYER_DECAY)
    for group in groups:
        group["lr"] = HEAD_RATE if group["lr_scale"] == 1 else RATE * group["lr_scale"]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    fit(teacher, optimizer, batch_loss, steps=steps, checkpoint=checkpoint)
    return teacher
