"""The `.efm` file: a zip of a manifest, arrays and networks. See docs/artifact.md."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.files import write_atomically
from edgefer.edge.core.limits import MAX_FILE_BYTES
from edgefer.edge.core.text import without_secrets

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 1 << 20
EMBEDDED_FOLDER = Path(__file__).parent / "assets"
EMBEDDED_MODELS = ("default", "geometry")
_EMBEDDED = (*EMBEDDED_MODELS, "detector", "landmarker", "landmarker-0.1")
_MANIFEST_FIELDS = {
    "format_version": int,
    "recipe": str,
    "recognizer": str,
    "labels": list,
    "landmarker": str,
    "also_landmarkers": list,
    "preprocessing": dict,
    "card": dict,
    "untrained": bool,
}


@dataclass(frozen=True)
class Artifact:
    """The content of one `.efm` file.

    Attributes:
        recipe: The name under which it was trained.
        recognizer: The runtime code that runs it; several recipes may share one.
        landmarker: The kind of landmarks that it was trained on.
        also_landmarkers: Other kinds of landmarks with which its recipe was measured to work.
        preprocessing: The settings that the recognizer needs.
        card: The model card: its data, terms, split and measured figures.
        networks: Serialized networks by file name, such as `expression.onnx`.
        untrained: It has the size of a real model but has learned nothing, so it serves only
            for timing.
        name: How messages refer to it.
        format_version: In format 1, `embedded` landmarks are those of edgefer 0.1.
    """

    recipe: str
    recognizer: str
    labels: list[str] = field(default_factory=list)
    landmarker: str = "embedded"
    preprocessing: dict[str, Any] = field(default_factory=dict)
    card: dict[str, Any] = field(default_factory=dict)
    also_landmarkers: list[str] = field(default_factory=list)
    arrays: dict[str, Array] = field(default_factory=dict)
    networks: Mapping[str, bytes] = field(default_factory=dict)
    untrained: bool = False
    name: str = "the model"
    format_version: int = FORMAT_VERSION

    def accepts(self, landmarker: str) -> bool:
        return landmarker == self.landmarker or landmarker in self.also_landmarkers

    def manifest(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _MANIFEST_FIELDS}

    def to_bytes(self) -> bytes:
        members = dict(self.networks)
        for name, array in self.arrays.items():
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            members[f"{name}.npy"] = content.getvalue()
        manifest = self.manifest()
        manifest["members"] = {name: _checksum(data) for name, data in members.items()}
        manifest["checksum"] = _manifest_checksum(manifest)
        members[MANIFEST] = json.dumps(manifest, indent=1).encode()
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, data in members.items():
                # A bare ZipInfo has a fixed date, so equal models give equal files.
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    def digest(self) -> str:
        """A checksum of the whole content, which is quicker to compute than `to_bytes`."""
        if isinstance(self.networks, _PackedNetworks):
            members = dict(self.networks.checksums)
        else:
            members = {name: _checksum(data) for name, data in self.networks.items()}
        members |= {name: _checksum(array.tobytes()) for name, array in self.arrays.items()}
        return _manifest_checksum(self.manifest() | {"members": members})

    def save(self, path: Path) -> None:
        write_atomically(path, self.to_bytes())


def artifact_path(model: str | os.PathLike[str]) -> Path:
    """The file behind an embedded model's name, or the path as given."""
    if model in _EMBEDDED:
        return EMBEDDED_FOLDER / f"{model}.efm"
    return Path(model)


def existing_artifact(model: str | os.PathLike[str]) -> Path:
    if not (path := artifact_path(model)).is_file():
        raise ModelError(
            f"no model {without_secrets(os.fspath(model))}",
            hint=f"give an .efm file or one of {', '.join(EMBEDDED_MODELS)}",
        )
    return path


def load_artifact(model: str | os.PathLike[str]) -> Artifact:
    """Read and verify an artifact. Nothing in it is executed or written to disk.

    An embedded one has each network in four forms, so a form is read only when it is used.
    """
    path = existing_artifact(model)
    name = os.fspath(model)
    with _opened(path, name) as archive:
        manifest = _read_manifest(archive, name)
        checksums = manifest["members"]
        arrays = {
            member[:-4]: np.load(io.BytesIO(_read(archive, member, checksum)), allow_pickle=False)
            for member, checksum in checksums.items()
            if member.endswith(".npy")
        }
        checksums = {key: value for key, value in checksums.items() if not key.endswith(".npy")}
        networks: Mapping[str, bytes] = _PackedNetworks(path, name, checksums)
        if model not in _EMBEDDED:
            networks = {member: _read(archive, member, checksums[member]) for member in networks}
    fields = {key: manifest[key] for key in _MANIFEST_FIELDS}
    return Artifact(name=name, arrays=arrays, networks=networks, **fields)


class _PackedNetworks(Mapping[str, bytes]):
    """Networks that stay in their file, and are unpacked and verified on each access."""

    def __init__(self, path: Path, name: str, checksums: dict[str, str]) -> None:
        self._path = path
        self._name = name
        self.checksums = checksums

    def __getitem__(self, member: str) -> bytes:
        checksum = self.checksums[member]
        with _opened(self._path, self._name) as archive:
            return _read(archive, member, checksum)

    def __contains__(self, member: object) -> bool:
        return member in self.checksums

    def __iter__(self) -> Iterator[str]:
        return iter(self.checksums)

    def __len__(self) -> int:
        return len(self.checksums)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except ModelError:
        raise
    except PermissionError as error:
        raise ModelError(f"cannot read {name}: {error.strerror}") from error
    # For a damaged file, zipfile, zlib, json and NumPy raise a dozen unrelated exception types.
    except Exception as error:
        raise ModelError(
            f"{name} is damaged or no .efm file ({error})", hint="copy or export it again"
        ) from error


def _read(archive: zipfile.ZipFile, member: str, checksum: str) -> bytes:
    data = _unpack(archive, member)
    if _checksum(data) != checksum:
        raise ValueError(f"{member} does not match its checksum")
    return data


def _unpack(archive: zipfile.ZipFile, member: str) -> bytes:
    entry = archive.getinfo(member)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member} has an unknown compression")
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _read_manifest(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    unpacked_bytes = sum(entry.file_size for entry in archive.infolist())
    manifest_bytes = archive.getinfo(MANIFEST).file_size
    if unpacked_bytes > MAX_FILE_BYTES or manifest_bytes > MAX_MANIFEST_BYTES:
        raise ModelError(f"{name} is too large: the limit is 1 GiB unpacked, 1 MiB of it manifest")
    manifest: dict[str, Any] = json.loads(_unpack(archive, MANIFEST))
    if manifest["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"{name} has format version {manifest['format_version']}, newer than this edgefer "
            f"reads ({FORMAT_VERSION})",
            hint="upgrade edgefer",
        )
    if manifest.pop("checksum") != _manifest_checksum(manifest):
        raise ValueError("the manifest does not match its checksum")
    for key, kind in _MANIFEST_FIELDS.items():
        if not isinstance(manifest[key], kind):
            raise ValueError(f"{key} is no {kind.__name__}")
    if set(archive.namelist()) != {MANIFEST, *manifest["members"]}:
        raise ValueError("its members are not those that the manifest lists")
    return manifest


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _manifest_checksum(manifest: dict[str, Any]) -> str:
    return _checksum(json.dumps(manifest, sort_keys=True).encode())
