"""Making the code under test see another computer's /proc and /sys."""

from edgefer.edge.device import board


def pretend(monkeypatch, root, **files):
    """Write `files`, given as path and text, under `root`, and read board facts from there."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.setattr(board, "ROOT", root)
    monkeypatch.delenv("EDGEFER_BOARD")
