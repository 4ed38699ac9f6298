import logging

import numpy as np
import pytest
from support import deep

pytestmark = deep


def _fit_line(checkpoint=None, fail_at=None, early_stop=None):
    import torch

    from edgefer.export.deep import loop

    with loop.seeded(0):
        model = torch.nn.Linear(3, 1)
    calls = []

    def batch_loss(rng):
        calls.append(None)
        if len(calls) == fail_at:
            raise KeyboardInterrupt
        return (model(torch.from_numpy(rng.random((4, 3), np.float32))).float() - 1).square().mean()

    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    kept = loop.fit(
        model,
        optimizer,
        batch_loss,
        steps=20,
        checkpoint=checkpoint,
        early_stop=early_stop and early_stop(model),
    )
    return model.weight.tolist(), len(calls), kept


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("edgefer.export.deep.loop.CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr("edgefer.export.deep.loop.MAX_SAVING_SHARE", np.inf)
    caplog.set_level(logging.INFO, "edgefer")
    with pytest.raises(KeyboardInterrupt):
        _fit_line(tmp_path / "line.pt", fail_at=8)
    assert _fit_line(tmp_path / "line.pt") == (_fit_line()[0], 13, 20)
    assert "resuming from step 7 of 20" in caplog.text
    assert "step 20 of 20, 0 seconds left" in caplog.text


def test_early_stopping_keeps_the_best_weights():
    from edgefer.export.deep.loop import EarlyStop

    losses, seen = iter([3, 1, 2, 2, 2, 0]), []

    def early_stop(model):
        return EarlyStop(lambda: seen.append(model.weight.tolist()) or next(losses), 2, 3)

    assert _fit_line(early_stop=early_stop) == (seen[1], 10, 4)
