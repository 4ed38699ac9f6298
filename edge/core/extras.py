"""Optional parts of the install."""

from collections.abc import Iterator
from contextlib import contextmanager

from edgefer.edge.core.errors import EdgeferError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that says how to install `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EdgeferError(
            f"this needs {error.name}", hint=f"in edgefer's folder, run: pip install '.[{extra}]'"
        ) from error
