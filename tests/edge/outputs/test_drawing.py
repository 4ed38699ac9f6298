import numpy as np
from previews import made_face, made_result
from support import empty

from edgefer.edge.outputs.drawing import annotated


def test_labels_that_the_font_lacks_are_drawn_by_their_place():
    def drawn(label, *labels):
        face = made_face(label=label, scores=dict.fromkeys(labels, 0.5))
        return annotated(empty(), made_result([face]))

    assert np.array_equal(drawn("😀", "😢", "😀"), drawn("label 2", "label 1", "label 2"))
    assert not np.array_equal(drawn("b", "a", "b"), drawn("label 2", "label 1", "label 2"))
