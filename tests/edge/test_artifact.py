import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import helper
from support import ROOT

import edgefer
from edgefer.edge.artifact import EMBEDDED_FOLDER, Artifact, load_artifact
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import aligned_box
from edgefer.edge.faces.interfaces import SeenFace

SMALL = Artifact(
    "recipe", "shape", ["a", "é"], arrays={"w": np.arange(6.0)}, networks={"n.onnx": b"network"}
)


def rewritten(path, change):
    with zipfile.ZipFile(io.BytesIO(SMALL.to_bytes())) as original:
        members = {name: original.read(name) for name in original.namelist()}
    manifest = json.loads(members.pop("manifest.json"))
    change(manifest, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in {"manifest.json": json.dumps(manifest), **members}.items():
            archive.writestr(name, data)
    return path


def content(artifact):
    return (
        artifact.manifest(),
        artifact.networks,
        {k: v.tolist() for k, v in artifact.arrays.items()},
    )


def test_round_trip(tmp_path):
    SMALL.save(tmp_path / "m.efm")
    assert content(load_artifact(tmp_path / "m.efm")) == content(SMALL)
    assert [path.name for path in tmp_path.iterdir()] == ["m.efm"]


def test_no_cut_or_flipped_bit_changes_a_model_unnoticed(tmp_path):
    whole, path, refusals = SMALL.to_bytes(), tmp_path / "m.efm", []
    for place in range(len(whole)):
        flipped = whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        for damaged in (flipped, whole[:place]):
            path.write_bytes(damaged)
            try:
                assert content(load_artifact(path)) == content(SMALL)
            except edgefer.ModelError as error:
                refusals.append(str(error))
    assert len(refusals) > 1.5 * len(whole)
    assert all("m.efm" in refusal for refusal in refusals)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(format_version=3), "upgrade edgefer"),
        (lambda manifest, _: manifest["labels"].reverse(), "manifest does not match"),
        (lambda _, members: members.update({"n.onnx": b"other"}), "n.onnx does not match"),
        (lambda _, members: members.update({"../x": b""}), "members"),
        (lambda _, members: members.pop("w.npy"), "members"),
    ],
)
def test_an_altered_file_is_refused(tmp_path, change, message):
    with pytest.raises(edgefer.ModelError, match=message):
        load_artifact(rewritten(tmp_path / "m.efm", change))


def test_a_pickle_is_not_loaded(tmp_path):
    np.save(pickled := io.BytesIO(), np.array([print], object))
    replace(SMALL, networks={"x.npy": pickled.getvalue()}).save(tmp_path / "m.efm")
    with pytest.raises(edgefer.ModelError, match="allow_pickle"):
        load_artifact(tmp_path / "m.efm")


def test_a_network_cannot_read_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    value = helper.make_tensor_value_info
    graph = helper.make_graph(
        [helper.make_node("Add", ["x", "w"], ["y"])],
        "sum",
        [value("x", onnx.TensorProto.FLOAT, [1, 400])],
        [value("y", onnx.TensorProto.FLOAT, [1, 400])],
        [onnx.numpy_helper.from_array(np.ones(400, np.float32), "w")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    inside = replace(SMALL, networks={"n.onnx": model.SerializeToString()})
    assert Engine().load(inside, "n")(np.ones(400, np.float32)).sum() == 800
    onnx.save(model, "n.onnx", save_as_external_data=True, location="private", size_threshold=0)
    outside = replace(SMALL, networks={"n.onnx": (tmp_path / "n.onnx").read_bytes()})
    with pytest.raises(edgefer.ModelError, match="cannot load"):
        Engine().load(outside, "n")


@pytest.mark.parametrize("model", ["default", "geometry"])
@pytest.mark.parametrize("change", [{"labels": ["a", "b"]}, {"arrays": {}}, {"recognizer": "os"}])
def test_parts_that_do_not_fit_are_refused_on_loading(model, change):
    with pytest.raises(edgefer.ModelError, match=model):
        edgefer.Recognizer(replace(load_artifact(model), **change))


def test_embedded_models_are_small_and_state_their_terms():
    paths = list(EMBEDDED_FOLDER.glob("*.efm"))
    assert len(paths) == 5
    sizes = [(m.filename, m.compress_size) for p in paths for m in zipfile.ZipFile(p).infolist()]
    for_litert = sum(size for name, size in sizes if name.endswith(".tflite"))
    assert for_litert <= 5_000_000
    assert sum(path.stat().st_size for path in EMBEDDED_FOLDER.iterdir()) - for_litert <= 5_000_000
    for artifact in map(load_artifact, paths):
        assert "commercial" in artifact.card["terms"]
        assert not any(b'.py"' in network for network in artifact.networks.values())


# These were trained on the demo face. Never write them again: users have files like them.
FORMAT_1 = sorted((ROOT / "tests/format1").glob("*.efm"))
SHOWN = {"happiness": range(16, 34), "surprise": range(76, 94), "anger": range(136, 154)}


@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: path.stem)
def test_files_of_format_1_keep_their_meaning(path, demo):
    """`released.npz` holds version 0.1's landmarks in these frames, and its scores from them."""
    released = np.load(path.with_name("released.npz"))
    model = edgefer.Recognizer(path).model
    times_s = np.arange(18) / 30
    for place, (label, numbers) in enumerate(SHOWN.items()):
        memory = {}
        frames = zip(numbers, released["landmarks"][place], times_s, strict=True)
        faces = [SeenFace(demo[n], points, memory, time_s) for n, points, time_s in frames]
        scores = model.score_clip(np.stack(list(map(model.describe, faces))), times_s)
        # int8 kernels differ between processors, and `siamese` smooths its scores since then.
        assert scores == pytest.approx(released[path.stem][place], abs=0.1)
        assert model.name_scores(scores)[0] == label


def test_only_files_of_format_1_get_the_landmarks_of_version_0_1(demo):
    released = np.load(ROOT / "tests/format1/released.npz")["landmarks"]
    stored = load_artifact(ROOT / "tests/format1/geometry-svm.efm")

    def distance(artifact):
        recognizer, found = edgefer.Recognizer(artifact), []
        for numbers in SHOWN.values():
            recognizer.reset()
            found.append([recognizer.process(demo[n]).faces[0].landmarks for n in numbers])
        return np.linalg.norm(found - released, axis=-1).mean() / aligned_box(released[0, 0]).side

    assert distance(stored) < 0.004 < distance(replace(stored, format_version=2))


@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: path.stem)
def test_files_of_format_1_name_the_expressions_that_they_learned(path, demo):
    recognizer = edgefer.Recognizer(path)
    for label, numbers in SHOWN.items():
        assert edgefer.classify([demo[number] for number in numbers], recognizer).label == label


def test_an_embedded_network_is_read_and_verified_on_use(tmp_path, monkeypatch):
    SMALL.save(tmp_path / "default.efm")
    monkeypatch.setattr("edgefer.edge.artifact.EMBEDDED_FOLDER", tmp_path)
    embedded = load_artifact("default")
    assert (content(embedded), embedded.digest()) == (content(SMALL), SMALL.digest())
    (member,) = SMALL.networks
    rewritten(tmp_path / "default.efm", lambda _, members: members.update({member: b"other"}))
    with pytest.raises(edgefer.ModelError, match="does not match its checksum"):
        load_artifact("default").networks[member]
