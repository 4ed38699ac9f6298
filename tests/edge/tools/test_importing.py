import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import DEMO_CLIP, assert_one_line, cli, records

import edgefer
from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.tools.importing import Input, import_network

COLOURS = ["first", "second", "third"]


def write_mean_network(path, shape, kind=TensorProto.FLOAT, softmax=False, **saving):
    """Its outputs are the means of its input's three channels."""
    axes = [2, 3] if shape[1] == 3 else [1, 2]
    nodes = [
        helper.make_node("Cast", ["x"], ["real"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["real"], ["means"], axes=axes, keepdims=0),
        helper.make_node("MatMul", ["means", "identity"], ["logits"]),
        helper.make_node("Softmax" if softmax else "Identity", ["logits"], ["y"]),
    ]
    ends = (
        helper.make_tensor_value_info("x", kind, shape),
        helper.make_tensor_value_info("y", 1, None),
    )
    weights = [numpy_helper.from_array(np.eye(3, dtype=np.float32), "identity")]
    graph = helper.make_graph(nodes, "means", ends[:1], ends[1:], weights)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]),
        path,
        **saving,
    )
    return path


@pytest.mark.parametrize("shape", [[1, 3, 32, 24], ["n", 32, 24, 3]])
@pytest.mark.parametrize("softmax", [False, True])
@pytest.mark.parametrize("channels", ["rgb", "bgr"])
def test_order_and_scaling_reach_the_network(tmp_path, shape, softmax, channels):
    path = write_mean_network(tmp_path / "n.onnx", shape, softmax=softmax)
    given = Input(channels=channels, scale=0.01, mean=[0.1, 0.2, 0.3], std=[0.5])
    recognizer = edgefer.Recognizer(import_network(path, COLOURS, given))
    blue_green_red = np.full((64, 64, 3), (10, 100, 200), np.uint8)
    # The pipeline would give a blank picture no label, so the model is asked directly.
    (sighting,) = recognizer.finder.in_photo(blue_green_red, cropped=True)
    scores = recognizer.model.describe(sighting.seen(blue_green_red, {}))
    logits = (
        np.array([200, 100, 10] if channels == "rgb" else [10, 100, 200]) / 100 - given.mean
    ) * 2
    assert scores == pytest.approx(np.exp(logits) / np.exp(logits).sum(), abs=1e-5)
    assert recognizer.reads_colour


@pytest.mark.parametrize(
    "member", ["landmarker.onnx", "landmarker.tflite", "landmarker.int8.tflite"]
)
def test_both_formats_are_fed_alike(tmp_path, faces, member):
    (path := tmp_path / "net").write_bytes(load_artifact("landmarker").networks[member])
    (plain := tmp_path / "plain").write_bytes(
        load_artifact("landmarker").networks["landmarker.onnx"]
    )
    names = list(map(str, range(2 * 68)))
    given = Input(scale=1, margin=1.4)
    models = [edgefer.Recognizer(import_network(file, names, given)) for file in (path, plain)]
    own, expected = (list(m.process_photo(faces["anger"]).faces[0].scores.values()) for m in models)
    np.testing.assert_allclose(*(np.log(s) - np.log(s[0]) for s in (own, expected)), atol=0.04)


def test_the_command_makes_a_model_that_runs(tmp_path):
    network, model = write_mean_network(tmp_path / "n.onnx", [1, 3, "h", "w"]), tmp_path / "m.efm"
    options = ["--size", "32", "--channels", "gray", "--scale", "1/127.5", "--mean", "0, 0, -1"]
    finished = cli("import", network, "--labels", "Sad, wink,Happy", "-o", model, *options)
    assert_one_line(finished, 0, "32x32 grey")
    (record,) = records(
        cli("run", "--demo", "--model", model, "--frames", 1, "--jsonl", "-").stdout
    )
    assert list(record["faces"][0]["scores"]) == ["sadness", "wink", "happiness"]
    assert record["faces"][0]["label"] == "happiness"


@pytest.mark.parametrize(
    ("shape", "labels", "given", "words"),
    [
        ([1, 3, 32, 32], EXPRESSIONS, Input(), "gives 3 classes, and --labels names 8"),
        ([1, 3, 32, 32], COLOURS, Input(size=(48, 48)), "takes the size 32x32, not 48x48"),
        ([1, 3, "h", "w"], COLOURS, Input(), "--size"),
        ([8, 3, 32, 32], COLOURS, Input(), "not one picture"),
        ([1, 3, 5000, 5000], COLOURS, Input(), "too large"),
        ([1, 3, 32, 32], ["a", "A ", "b"], Input(), "different names"),
        ([1, 3, 32, 32], COLOURS, Input(mean=[1, 2]), "one number for all, or 3"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, shape, labels, given, words):
    with pytest.raises(edgefer.EdgeferError, match=words):
        import_network(write_mean_network(tmp_path / "n.onnx", shape), labels, given)


def test_external_data_and_other_files_are_refused(tmp_path):
    saving = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    external = write_mean_network(tmp_path / "n.onnx", [1, 3, 32, 32], **saving)
    (cut := tmp_path / "cut.tflite").write_bytes(
        load_artifact("detector").networks["detector.tflite"][:900]
    )
    for path, words in (
        (external, "external data"),
        (DEMO_CLIP, "no ONNX or TFLite"),
        (cut, "no ONNX"),
    ):
        finished = cli("import", path, "--labels", "a,b,c", "-o", tmp_path / "m.efm", cwd=tmp_path)
        assert_one_line(finished, 1, words)
    assert not (tmp_path / "m.efm").exists()
