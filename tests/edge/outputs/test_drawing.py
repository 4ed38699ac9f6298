import numpy as np
import pytest
from previews import made_face, made_result
from support import empty

from edgefer.edge.outputs.drawing import annotated


def test_labels_that_the_font_lacks_are_drawn_by_their_place():
    def drawn(label, *labels):
        face = made_face(label=label, scores=dict.fromkeys(labels, 0.5))
        return annotated(empty(), made_result([face]))

    assert np.array_equal(drawn("😀", "😢", "😀"), drawn("label 2", "label 1", "label 2"))
    assert not np.array_equal(drawn("b", "a", "b"), drawn("label 2", "label 1", "label 2"))


def test_a_caption_hides_no_other_face_or_caption():
    def drawn(*faces):
        return annotated(empty(), made_result(faces)) != empty()

    # The second face is where the first one's caption would go.
    one = made_face(1, box=(200, 200, 50, 50))
    other = made_face(2, box=(260, 170, 50, 50))
    both = drawn(one, other)
    assert not both[175:215, 265:305].any()
    assert both.sum() == pytest.approx(drawn(one).sum() + drawn(other).sum(), rel=0.005)
