import numpy as np
import onnx
import onnxruntime
import pytest

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.errors import ModelError
from edgefer.edge.engines.engine import Engine

torch = pytest.importorskip("torch")
from torch import nn  # noqa: E402

from edgefer.export.deep.convert import onnx_format  # noqa: E402
from edgefer.export.deep.convert.networks import export_networks  # noqa: E402
from edgefer.export.deep.loop import as_batch  # noqa: E402

SAMPLES = np.random.default_rng(0).integers(0, 256, (32, 8, 8), np.uint8)


class ThreeHeads(nn.Module):
    """Its outputs differ in scale by a factor of a million, and are not in alphabetical order."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.trunk = nn.Sequential(
            *(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Conv2d(8, 8, 3), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(128, 32), nn.ReLU()),
        )
        self.heads = nn.ModuleList(nn.Linear(32, width) for width in (6, 2, 3))

    def forward(self, pixels):
        features = self.trunk(pixels / 32 - 4)
        points, actions, pose = (head(features) for head in self.heads)
        return {"points": points * 1000, "actions": actions / 1000, "pose": pose}


@pytest.fixture(scope="module")
def exported():
    return Artifact("", "", networks=export_networks("net", ThreeHeads(), SAMPLES))


@pytest.mark.parametrize("precision", ["float", "int8"])
@pytest.mark.parametrize("name", ["onnx", "litert"])
def test_every_engine_gives_the_outputs_under_their_names(exported, name, precision):
    engine = Engine(name, precision)
    if name == "litert":
        pytest.importorskip("litert_torch")
    assert engine.member("net") in exported.networks
    expected = ThreeHeads()(as_batch(SAMPLES[:1]))
    outputs = engine.load_named(exported, "net")(SAMPLES[:1])
    assert outputs.keys() == expected.keys()
    for key, values in expected.items():
        wanted = values[0].detach().numpy()
        assert outputs[key] == pytest.approx(wanted, abs=0.05 * float(np.abs(wanted).max()))
    assert np.array_equal(engine.load(exported, "net")(SAMPLES[:1]), outputs["points"])


def test_the_litert_converter_leaves_standard_output_to_the_results(capsys):
    pytest.importorskip("litert_torch")
    assert "net.tflite" in export_networks("net", ThreeHeads(), SAMPLES)
    assert capsys.readouterr().out == ""


def test_each_last_layer_stays_in_float_and_is_debiased(exported):
    graph = onnx.load_from_string(exported.networks["net.int8.onnx"]).graph
    floats = {tensor.name for tensor in graph.initializer if tensor.data_type == tensor.FLOAT}
    dense = [node.input[1] in floats for node in graph.node if node.op_type == "Gemm"]
    assert dense.count(True) == 3 < len(dense)
    run = Engine("onnx", "int8").load_named(exported, "net")
    for key, values in ThreeHeads()(as_batch(SAMPLES)).items():
        errors = np.stack([run(sample[None])[key] for sample in SAMPLES]) - values.detach().numpy()
        assert np.abs(errors.mean(axis=0)).max() < 0.01 * np.abs(errors).mean()


def test_no_weights_are_dequantized_on_each_call(exported, tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
    onnxruntime.InferenceSession(exported.networks["net.int8.onnx"], options)
    graph = onnx.load(options.optimized_model_filepath).graph
    assert "QGemm" in {node.op_type for node in graph.node}


def test_an_error_in_a_small_output_is_not_hidden_by_a_large_one(exported, monkeypatch):
    network = ThreeHeads()
    network.heads[1].bias.data += 1
    original = onnx.load_from_string(exported.networks["net.onnx"])
    monkeypatch.setattr(onnx_format, "to_onnx", lambda *_, **__: original)
    with pytest.raises(ModelError, match="in 'actions'"):
        export_networks("net", network, SAMPLES, exact=True)
