"""Each result file says what made it."""

import csv
from importlib import metadata

from support import records

import edgefer
from edgefer.edge.artifact import load_artifact


def test_it_names_the_installed_version_and_the_model(recognizer):
    made_by = recognizer.made_by
    assert made_by["version"] == metadata.version("edgefer")
    assert (made_by["model"], made_by["engine"]) == ("default", recognizer.engine.name)
    assert load_artifact("default").digest().startswith(made_by["model_digest"])


def test_each_live_run_and_each_segment_says_it_once(tmp_path, recognizer, faces):
    lines, table = tmp_path / "a.jsonl", tmp_path / "a.csv"
    for _ in range(2):
        frames = iter([faces["neutral"]] * 3)
        list(edgefer.run(frames, model=recognizer, jsonl=lines, csv=table))
    once_a_run = [recognizer.made_by, None, None] * 2
    assert [line.get("made_by") for line in records(lines.read_text())] == once_a_run
    assert [row["model"] for row in csv.DictReader(table.read_text().splitlines())] == [
        "default" if first else "" for first in once_a_run
    ]
    list(edgefer.run([faces["neutral"]] * 12, model=recognizer, jsonl=lines, max_mb=0.002))
    segments = list(tmp_path.glob("a.jsonl*"))
    assert len(segments) > 2
    for segment in segments:
        first, *others = records(segment.read_text())
        assert first["made_by"] == recognizer.made_by
        assert not any("made_by" in line for line in others)
        assert segment.stat().st_size <= 2000
