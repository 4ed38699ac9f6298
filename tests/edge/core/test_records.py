import numpy as np
import pytest

from edgefer import Face, Result, Stretch
from edgefer.edge.core import records
from edgefer.edge.core.records import FaceColumns, FaceField, face_record, rounded_scores

SCORES = {"a": 1 / 3, "b": 1 / 3, "c": 1 / 3}
FACE = Face(1, (1, 2, 3, 4), "a", 1 / 3, SCORES, np.zeros((68, 2)), Stretch(0.5, 1.0, 15, 0.25))


def row(face):
    columns = FaceColumns(list(SCORES), omit=["landmarks"])
    return dict(zip(columns.names, columns.cells(face), strict=True))


def test_json_and_csv_hold_the_same_values():
    record, cells = face_record(FACE), row(FACE)
    assert list(cells)[:8] == ["id", "x", "y", "width", "height", "label", "confidence", "score_a"]
    assert cells["confidence"] == record["confidence"] == record["scores"]["a"] == 0.3334
    assert cells["stretch_frames"] == record["stretch"]["frames"] == 15


def test_a_new_field_is_one_entry(monkeypatch):
    added = (
        FaceField("pose", lambda _: {"turn": 2.0, "tilt": None}, ("tilt", "turn")),
        FaceField("note", lambda _: None, optional=True),
    )
    monkeypatch.setattr(records, "FACE_FIELDS", records.FACE_FIELDS + added)
    (record,) = Result([FACE], 1.0).to_dict()["faces"]
    assert (record["pose"], "note" in record) == ({"turn": 2.0, "tilt": None}, False)
    assert list(row(FACE).items())[-3:] == [("tilt", None), ("turn", 2.0), ("note", None)]


def test_rounded_scores_sum_to_one():
    for scores in np.random.default_rng(0).dirichlet([0.2] * 8, 200).tolist():
        short = list(rounded_scores(dict(enumerate(scores))).values())
        assert sum(short) == pytest.approx(1, abs=1e-9)
        assert short == pytest.approx(scores, abs=4e-4)
        assert min(short) >= 0
