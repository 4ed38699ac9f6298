"""A dataset that a label CSV lists."""

from pathlib import Path

from edgefer.edge.sources.label_table import read_label_table, subject_key
from edgefer.export.datasets.dataset import Dataset, Sample


def read_table(path: Path) -> Dataset:
    rows = read_label_table(path, needs_labels=True)
    samples = [Sample(row.path, row.label, subject_key(row.subject)) for row in rows]
    return Dataset("a label CSV", samples)
