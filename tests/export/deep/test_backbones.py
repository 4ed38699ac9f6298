from dataclasses import replace

import numpy as np
import pytest
from support import deep, write_video

import edgefer
from edgefer.edge.engines.engine import FLOAT
from edgefer.edge.models.backbone import Backbone
from edgefer.export.datasets.dataset import Sample
from edgefer.export.deep import backbones
from edgefer.export.features.extraction import Extractor
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.recipes.untrained import make_untrained

pytestmark = deep
SMALL = "test_resnet"


def test_a_timm_backbone_gets_rgb_and_is_exported_once(monkeypatch):
    import torch

    from edgefer.export.deep.loop import seeded
    from edgefer.export.deep.pretrained import TimmNetwork

    exported = backbones.load_backbone(SMALL, pretrained=False)
    with seeded(0):
        wrapper = TimmNetwork(SMALL, pretrained=False).eval()
    bgr = np.full((160, 160, 3), (20, 120, 240), np.uint8)
    rgb = torch.tensor([240.0, 120, 20]).view(1, 3, 1, 1).expand(1, 3, 160, 160)
    config = wrapper.network.pretrained_cfg
    mean, std = (torch.tensor(config[key]).view(1, 3, 1, 1) for key in ("mean", "std"))
    expected = wrapper.network((rgb / 255 - mean) / std)[0].detach().numpy()
    np.testing.assert_allclose(Backbone(exported, FLOAT)(bgr), expected, atol=0.01 * expected.max())
    monkeypatch.delattr(backbones, "_export")
    assert backbones.load_backbone(SMALL, pretrained=False) == exported


@pytest.mark.parametrize("name", ["vgg-lstm", "bilstm", "siamese"])
def test_colour_reaches_the_backbone_in_training_and_in_use(name, demo, monkeypatch, tmp_path):
    assignments = [f"backbone={SMALL}", *["augment=no"] * (name == "siamese")]
    artifact = replace(make_untrained(name, [*assignments, "clips=16"]), untrained=False)
    recognizer = edgefer.Recognizer(artifact, for_timing=True)
    recipe = find_recipe(name)
    encoder = recipe.encoder(replace(recipe.settings_type.parse(assignments), untrained=True))
    warm = [(frame * (0.6, 0.8, 1)).astype(np.uint8) for frame in demo[20:32:3]]
    video = write_video(tmp_path / "warm.mp4", warm)
    red_over_blue = []
    monkeypatch.setattr(
        Backbone,
        "__call__",
        lambda self, picture, run=Backbone.__call__: (
            red_over_blue.append(picture[..., 2].mean() / picture[..., 0].mean())
            or run(self, picture)
        ),
    )
    for work in (
        lambda: Extractor(encoder=encoder).extract([Sample(video, "happiness")]),
        lambda: edgefer.classify(video, recognizer),
    ):
        red_over_blue.clear()
        work()
        assert min(red_over_blue) > 1.3
