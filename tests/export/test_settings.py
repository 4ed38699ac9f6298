from importlib.util import find_spec

import pytest

from edgefer.edge.core.errors import UsageError
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.recipes.texture import HogSettings
from edgefer.export.settings import refuse_unknown

DOCUMENTED = {
    "geometry-svm": "features cost speech",
    "geometry-knn": "features speech",
    "hoghof-svm": "cost speech",
    "vgg-lstm": "cost speech backbone keep_float epochs",
    "fusion": "cost speech backbone keep_float epochs fusion",
    "bilstm": "backbone keep_float epochs rate batch streams hidden",
    "siamese": "backbone keep_float references threshold augment",
    "hog-svm": "cost equalize gamma bilateral faces",
    "lpq-src": "equalize gamma bilateral faces",
    "cnn": "backbone keep_float epochs rate batch size balance teacher",
}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_recipe_has_exactly_its_documented_keys(name):
    if name in ("bilstm", "cnn") and not find_spec("torch"):
        pytest.skip("needs the deep extra")
    keys = find_recipe(name).settings_type.parsers()
    assert set(keys) == {"variant", "seed", "landmarker", *DOCUMENTED[name].split()}


def test_a_given_value_outranks_the_variants_default():
    assert (HogSettings().cost, HogSettings().head) == (None, "linear")
    settings = HogSettings.parse([" Cost = 3", "variant=PAPER", "bilateral=no"])
    assert (settings.cost, settings.head, settings.bilateral) == (3, "rbf", False)


def test_keys_and_values_may_be_spelled_as_in_the_settings_file():
    settings = find_recipe("siamese").settings_type.parse(["keep-float=true", "augment=False"])
    assert (settings.keep_float, settings.augment) == (True, False)


@pytest.mark.parametrize("assignment", ["gamma=nan", "faces=2.5", "gamma", "bilateral=maybe"])
def test_a_bad_value_is_refused_by_its_key(assignment):
    with pytest.raises(UsageError, match=assignment.partition("=")[0]):
        HogSettings.parse([assignment])


def test_a_field_without_a_parser_cannot_be_set():
    with pytest.raises(UsageError, match="no setting head"):
        refuse_unknown(["head=rbf"], HogSettings)
