"""The skeletons that `edgefer bench --all` times."""

import itertools
import zipfile

import onnx

from edgefer.edge.artifact import FORMAT_VERSION, load_artifact
from edgefer.edge.engines.engine import INT8
from edgefer.edge.models.loading import load_model
from edgefer.edge.tools.bench.skeletons import VARIANTS, model_file, skeletons
from edgefer.export.recipes.registry import RECIPES
from edgefer.export.recipes.skeletons import hollowed
from edgefer.export.recipes.untrained import make_untrained

MAX_LOADED_BYTES = 5_000_000


def test_each_recipe_has_small_skeletons():
    advice = "run: python -m edgefer.export.recipes.skeletons RECIPE"
    assert set(skeletons()) == set(itertools.product(RECIPES, VARIANTS)), advice
    assert sum(skeleton.path.stat().st_size for skeleton in skeletons()) < 1_000_000


def test_the_skeletons_run_on_this_code():
    """The large ones would take seconds each, and run the same code as their default variants."""
    loaded = 0
    for skeleton in skeletons():
        with model_file(skeleton.name) as path, zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) < MAX_LOADED_BYTES:
                artifact = load_model(load_artifact(path), INT8, for_timing=True).artifact
                assert (artifact.recipe, artifact.untrained) == (skeleton.recipe, True)
                # An older format would be timed with the older landmarker as well.
                assert artifact.format_version == FORMAT_VERSION
                loaded += 1
    assert loaded >= len(RECIPES)


def structure(artifact):
    arrays = {name: (array.dtype, array.shape) for name, array in artifact.arrays.items()}
    graphs = [
        onnx.load_from_string(content).graph
        for member, content in sorted(artifact.networks.items())
        if member.endswith(".onnx")
    ]
    nodes = [[node.op_type for node in graph.node] for graph in graphs]
    tensors = [[(each.data_type, each.dims) for each in graph.initializer] for graph in graphs]
    return artifact.preprocessing, arrays, nodes, tensors


def test_a_skeleton_has_the_shape_of_the_export_and_none_of_its_bulk():
    export = make_untrained("siamese")
    with model_file("siamese") as path:
        assert structure(load_artifact(path)) == structure(hollowed(export)) == structure(export)
    assert len(hollowed(export).to_bytes()) < len(export.to_bytes()) / 20
