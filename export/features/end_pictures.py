"""The pictures of a CK+ sequence's first and last frames, found from its landmark files."""

from pathlib import Path

from edgefer.edge.sources.folders import inner_folders
from edgefer.edge.sources.photos import photos_in
from edgefer.export.datasets.dataset import Sample


def end_pictures(sample: Sample) -> list[Path]:
    """Both, or none if the dataset lacks either."""
    *_, subject, take = sample.path.parts
    for folder in inner_folders(sample.path.parents[2]):
        if folder.name.lower() == "cohn-kanade-images" and (folder / subject / take).is_dir():
            pictures = {path.stem: path for path in photos_in(folder / subject / take)}
            ends = sample.landmark_files[0], sample.landmark_files[-1]
            stems = [path.stem.removesuffix("_landmarks") for path in ends]
            if all(stem in pictures for stem in stems):
                return [pictures[stem] for stem in stems]
    return []
