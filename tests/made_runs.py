"""Made-up run files, and the reports of them."""

import json
import re

from edgefer.edge.tools.report.history import read_run
from edgefer.edge.tools.report.page import render


def face(label, **fields):
    return {"label": label, **fields}


def lines(frames, source="a.mp4", times_s=None, model=None):
    """Each frame is {face id: a label or a `face`}. Without `times_s`, there are ten a second."""
    for number, frame in enumerate(frames):
        faces = [
            {"id": face_id, **(seen if isinstance(seen, dict) else face(seen))}
            for face_id, seen in frame.items()
        ]
        time_s = times_s[number] if times_s else number / 10
        record = {"source": source, "frame": number, "time_s": time_s, "faces": faces}
        if model and not number:
            note = {"version": "1.0", "model": model, "engine": "onnx", "precision": "int8"}
            record["made_by"] = note
        yield json.dumps(record) + "\n"


def busy_hour():
    """Two faces stay and a third is new each minute. All change in every frame, 2 s apart."""
    labels = ("neutral", "happiness", "surprise")
    frames = (dict.fromkeys((1, 2, 3 + n // 30), labels[n % 3]) for n in range(1800))
    return lines(frames, times_s=range(0, 3600, 2))


def page_of(tmp_path, *parts):
    (path := tmp_path / "run.jsonl").write_text("".join(line for part in parts for line in part))
    return render(read_run([path]), "run")


def text_of(page):
    """A page's words, with one space wherever a block begins or ends."""
    shown = re.sub(r"<(style|script).*?</\1>|</?(a|bdi|span)\b[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", " ", shown).split())
