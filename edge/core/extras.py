"""Optional parts of the install."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from edgefer.edge.core.errors import EdgeferError


def hide_scipy() -> None:
    """For processes that only recognize: numba loads SciPy if it can, 14 MB that no kernel uses."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("scipy", None)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EdgeferError(
            f"this needs {error.name}", hint=f"in edgefer's folder, run: pip install '.[{extra}]'"
        ) from error
