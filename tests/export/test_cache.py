import os
import time

import numpy as np
import pytest

from edgefer.edge.artifact import artifact_path
from edgefer.export import cache


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def stored(kind, name, age_s=0):
    cache.store(path := cache.entry_path(kind, name), bytes(300))
    os.utime(path, (time.time() - age_s,) * 2)
    return path


@pytest.mark.parametrize("changed", ["deep/code.py", "assets/landmarker.efm"])
def test_a_change_of_code_or_of_an_embedded_model_is_another_version(
    tmp_path, monkeypatch, changed
):
    assert artifact_path("landmarker").parent.parent in cache.SOURCE_FOLDERS
    monkeypatch.setattr(cache, "SOURCE_FOLDERS", [tmp_path])
    monkeypatch.setattr(cache, "version", cache.version.__wrapped__)
    (tmp_path / changed).parent.mkdir()
    names = []
    for content in ("one", "one", "two"):
        (tmp_path / changed).write_text(content)
        names.append(cache.entry_path("faces", "a clip"))
    assert names[0] == names[1] != names[2]


def test_every_value_of_a_large_array_counts():
    other = np.zeros(10_000)
    other[5000] = 1
    assert cache.entry_path("faces", other) != cache.entry_path("faces", np.zeros(10_000))


def test_all_kinds_share_one_limit_and_the_least_recently_used_goes(monkeypatch):
    paths = [stored("faces", 0, 30), stored("checkpoints", 1, 20), stored("backbones", 2, 10)]
    monkeypatch.setattr(cache, "MAX_BYTES", 1000)
    cache.entry_path("faces", 0)
    paths.append(stored("faces", 3))
    assert [path.exists() for path in paths] == [True, False, True, True]


def test_what_was_not_used_for_a_month_is_deleted():
    old, recent = (stored("faces", days, days * 24 * 3600) for days in (31, 29))
    cache.prune()
    assert (old.exists(), recent.exists()) == (False, True)
    assert recent.parent.stat().st_mode & 0o077 == 0
