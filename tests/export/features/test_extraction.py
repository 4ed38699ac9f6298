import os
import shutil

from edgefer.export.features import extraction
from edgefer.export.recipes.training import train


def test_faces_are_found_once_and_again_only_for_a_changed_clip(clips, tmp_path, monkeypatch):
    data, opened, open_clip = shutil.copytree(clips, tmp_path / "data"), [], extraction.open_clip
    monkeypatch.setattr(
        extraction, "open_clip", lambda path, **how: opened.append(path) or open_clip(path, **how)
    )
    first = train("geometry-svm", data)
    assert len(opened) == 9
    assert train("geometry-svm", data).to_bytes() == first.to_bytes()
    os.utime(opened[0])
    train("geometry-tree", data)
    assert opened[9:] == opened[:1]


def test_faces_are_found_again_by_another_version(clips, monkeypatch):
    train("geometry-svm", clips)
    opened = []
    open_clip = extraction.open_clip
    monkeypatch.setattr(
        extraction, "open_clip", lambda path, **how: opened.append(path) or open_clip(path, **how)
    )
    monkeypatch.setattr("edgefer.export.cache.version", lambda: "another")
    train("geometry-svm", clips)
    assert len(opened) == 9
