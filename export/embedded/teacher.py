"""The expression teacher: CLIP's ViT-B/16 image encoder, fine-tuned on FERPlus."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.loop import as_batch, fit, mixed_precision, predict
from edgefer.export.embedded.corpus import FER_SIDE, VotedFaces

BACKBONE = "vit_base_patch16_clip_quickgelu_224.openai"
BACKBONE_FILE = "open_clip_pytorch_model.bin"  # timm takes its safetensors twin
INPUT_SIDE = 96
"""This gives 37 tokens instead of 197, which is all that two cores can afford."""
FROZEN_BLOCKS = 4
BATCH = 32
STEPS = 1200


class Teacher(nn.Module):
    """Grey faces of any size, framed as in FER-2013, to expression logits."""

    def __init__(self) -> None:
        super().__init__()
        encoder: Any = timm.create_model(
            BACKBONE,
            pretrained=True,
            pretrained_cfg_overlay={"hf_hub_filename": BACKBONE_FILE},
            img_size=INPUT_SIDE,
            num_classes=len(EXPRESSIONS),
        )
        encoder.requires_grad_(False)
        for part in (*encoder.blocks[FROZEN_BLOCKS:], encoder.norm, encoder.head):
            part.requires_grad_(True)
        self.encoder = encoder

    def forward(self, faces: Tensor) -> Tensor:
        enlarged = functional.interpolate(faces, size=INPUT_SIDE, mode="bicubic")
        logits: Tensor = self.encoder(((enlarged - 115) / 68).expand(-1, 3, -1, -1))
        return logits.float()


def _jitter(face: Image, rng: np.random.Generator) -> Image:
    centre = rng.normal(FER_SIDE / 2, 3, 2)
    matrix = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 6), rng.uniform(0.92, 1.15))
    face = cv2.warpAffine(
        face, matrix, face.shape, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return face[:, ::-1] if rng.random() < 0.5 else face


def train_teacher(faces: VotedFaces, work: Path, steps: int = STEPS) -> Teacher:
    torch.manual_seed(0)
    teacher = Teacher()
    targets = faces.distributions
    chances = balanced_chances(targets, power=0.5)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(targets), BATCH, p=chances)
        images = as_batch(np.stack([_jitter(faces.images[index], rng) for index in chosen]))
        return functional.cross_entropy(teacher(images), torch.from_numpy(targets[chosen]))

    encoder = teacher.encoder
    groups = [
        {"params": [*encoder.blocks[FROZEN_BLOCKS:].parameters()], "lr": 4e-5},
        {"params": [*encoder.norm.parameters(), *encoder.head.parameters()], "lr": 5e-4},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    fit(teacher, optimizer, batch_loss, steps=steps, checkpoint=work / "teacher.pt")
    return teacher


def teacher_logits(teacher: Teacher, faces: Array, cache: Path) -> Array:
    """The teacher's answer for each face. It takes minutes, so it is kept in `cache`."""
    if not cache.exists():
        with mixed_precision():
            np.save(cache, predict(teacher, faces, BATCH))
    return np.asarray(np.load(cache))
