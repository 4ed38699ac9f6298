"""Optional parts of the install."""

from collections.abc import Iterator
from contextlib import contextmanager

from edgefer.edge.errors import EdgeferError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EdgeferError(
            f"this needs {error.name}; in edgefer's folder, run: pip install '.[{extra}]'"
        ) from error
