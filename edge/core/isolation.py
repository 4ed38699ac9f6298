"""Calling a function in a new Python process.

A new process has a true cold start and its own memory peak. The caller also survives if an engine
crashes on this processor.
"""

import json
import pkgutil
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.text import without_secrets


def python_command(function: Callable[[], object]) -> list[str]:
    """The command line that calls a module-level function in a new Python process."""
    # The working folder is taken off the path, so that a user's own numpy.py is not imported.
    script = (
        "import sys; sys.path[:] = filter(None, sys.path); "
        f"from {function.__module__} import {function.__name__} as main; main()"
    )
    return [sys.executable, "-c", script]


def call_in_child(
    function: str,
    *,
    timeout_s: float | None = None,
    set_up: Callable[[], None] | None = None,
    **arguments: Any,
) -> Any:
    """Call `function`, named as `module:function`. The arguments and the result travel as JSON.

    Args:
        set_up: A module-level function that the child calls before it imports `function`.

    Raises:
        EdgeferError: The function raised an error, or the child crashed or timed out.
    """
    set_up_name = f"{set_up.__module__}:{set_up.__name__}" if set_up else None
    try:
        child = subprocess.run(
            python_command(_serve),
            input=json.dumps([set_up_name, function, arguments]),
            capture_output=True,
            errors="replace",
            timeout=timeout_s,
        )
    except subprocess.TimeoutExpired as error:
        raise EdgeferError(f"no answer within {timeout_s:g} s") from error
    last_message = without_secrets(child.stderr.strip().rpartition("\n")[2].strip())
    if child.returncode < 0:
        crash = f"it crashed: {signal.strsignal(-child.returncode)}"
        raise EdgeferError(f"{crash} ({last_message})" if last_message else crash)
    if child.returncode:
        raise EdgeferError(last_message or "it failed without a message")
    answer = json.loads(child.stdout.splitlines()[-1])
    if "problem" in answer:
        raise EdgeferError(answer["problem"], answer["hint"])
    return answer["result"]


def _serve() -> None:
    """The child's side of `call_in_child`."""
    set_up, function, arguments = json.load(sys.stdin)
    if set_up:
        pkgutil.resolve_name(set_up)()
    try:
        answer = {"result": pkgutil.resolve_name(function)(**arguments)}
    except EdgeferError as error:
        answer = {"problem": error.problem, "hint": error.hint}
    print(json.dumps(answer))
