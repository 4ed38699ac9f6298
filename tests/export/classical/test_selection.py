import numpy as np
import pytest

from edgefer.export.classical import heads, selection


def test_scores_are_calibrated():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=1500)
    features = (rng.normal(size=(1500, 20)) + 1.2 * np.eye(3, 20)[labels]).astype(np.float32)
    chosen = selection.select_and_fit(
        features[:600, None],
        labels[:600],
        np.arange(600),
        names=np.array(["a", "b", "c"]),
        kind="linear",
        make=lambda: heads.make_classifier("linear", as_paper=False, cost=0.05, seed=0),
        counts=[1, 3, 20],
        seed=0,
    )
    assert chosen.columns.tolist() == [0, 1, 2]
    assert chosen.figures["inner_recall"] == pytest.approx(dict.fromkeys("abc", 0.68), abs=0.1)
    odds = np.exp(selection.load_head("linear", chosen.arrays)(features[600:, :3]))
    confidence = (odds.max(axis=1) / odds.sum(axis=1)).mean()
    assert confidence == pytest.approx(np.mean(odds.argmax(axis=1) == labels[600:]), abs=0.05)
