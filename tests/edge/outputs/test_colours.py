import re

from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.outputs.colours import label_colours


def test_an_expression_keeps_its_colour_in_any_model():
    usual = label_colours(EXPRESSIONS)
    other = label_colours(["wink", "neutral", "Happy"])
    assert (other["neutral"], other["Happy"]) == (usual["neutral"], usual["happiness"])
    assert other["wink"] not in usual.values()


def test_no_two_labels_share_a_colour():
    labels = [*EXPRESSIONS, "happy", *(f"label {number}" for number in range(300))]
    colours = label_colours(labels)
    assert len(set(colours.values())) == len(labels)
    assert all(re.fullmatch("#[0-9a-f]{6}", colour) for colour in colours.values())
