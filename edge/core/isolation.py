"""Calling a function in a new Python process.

That gives a true cold start and memory peak, and survives an engine that crashes on this processor.
"""

import json
import pkgutil
import signal
import subprocess
import sys
from typing import Any

from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.extras import hide_scipy


def call_in_child(function: str, *, timeout_s: float | None = None, **arguments: Any) -> Any:
    """The result of `module:function`. Arguments and result travel as JSON."""
    # The working folder is taken off the path: a user's numpy.py there is not ours to import.
    start = f"import sys; sys.path[:] = filter(None, sys.path); import {__name__} as m; m.serve()"
    try:
        child = subprocess.run(
            [sys.executable, "-c", start],
            input=json.dumps([function, arguments]),
            capture_output=True,
            errors="replace",
            timeout=timeout_s,
        )
    except subprocess.TimeoutExpired as error:
        raise EdgeferError(f"no answer within {timeout_s:g} s") from error
    if child.returncode < 0:
        raise EdgeferError(f"it crashed: {signal.strsignal(-child.returncode)}")
    if child.returncode:
        raise EdgeferError(child.stderr.strip().rpartition("\n")[2] or "it failed without a word")
    return json.loads(child.stdout.splitlines()[-1])


def serve() -> None:
    hide_scipy()
    function, arguments = json.load(sys.stdin)
    try:
        print(json.dumps(pkgutil.resolve_name(function)(**arguments)))
    except EdgeferError as error:
        sys.exit(" ".join(str(error).splitlines()))
