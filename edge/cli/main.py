"""The entry point: commands, and how their failures become one line and an exit status."""

import ctypes
import io
import logging
import os
import sys
import warnings

import click

from edgefer.edge.cli.commands.bench import bench
from edgefer.edge.cli.commands.classify import classify
from edgefer.edge.cli.commands.doctor import doctor
from edgefer.edge.cli.commands.enroll import enroll
from edgefer.edge.cli.commands.importing import import_
from edgefer.edge.cli.commands.info import info
from edgefer.edge.cli.commands.record import record
from edgefer.edge.cli.commands.report import report
from edgefer.edge.cli.commands.run import run
from edgefer.edge.cli.commands.service import service
from edgefer.edge.cli.commands.training import compare, evaluate, train
from edgefer.edge.cli.messages import silence_native_libraries, tell
from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import EdgeferError, UsageError
from edgefer.edge.core.extras import hide_scipy
from edgefer.edge.core.limits import MAX_PIXELS
from edgefer.edge.core.text import without_secrets

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_TRAINING = (train, evaluate, compare)


@click.group(
    commands=[
        run,
        classify,
        bench,
        info,
        doctor,
        record,
        enroll,
        report,
        import_,
        *_TRAINING,
        service,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="edgefer")
@click.pass_context
def edgefer(context: click.Context) -> None:
    """Name the facial expressions that a camera, a video or a photo shows.

    Start with `edgefer run --camera 0`, or `edgefer run --demo` without a camera.
    """
    if context.invoked_subcommand not in [command.name for command in _TRAINING]:
        hide_scipy()


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def _keep_freed_memory() -> None:
    """glibc would hand large frames back to the system, and fault each next one in anew."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def main() -> None:
    # These are read when NumPy and OpenCV load. Their idle thread pools cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_PIXELS))
    _keep_freed_memory()
    silence_native_libraries()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may not exist in the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("edgefer")
    log.addHandler(_Teller())
    if not os.environ.get("EDGEFER_DEBUG"):  # libraries advise their programmers, not our users
        logging.getLogger().addHandler(logging.NullHandler())
        warnings.simplefilter("ignore")
    log.setLevel(logging.INFO)
    interrupts.install()
    sys.exit(_exit_status())


def _exit_status() -> int:
    try:
        with edgefer.make_context("edgefer", sys.argv[1:]) as context:
            status: int = edgefer.invoke(context) or 0
        sys.stdout.flush()
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "edgefer"
        tell(f"{without_secrets(error.format_message())} See `{command} --help`.")
        return 2
    except interrupts.Interrupted as interruption:
        return 128 + interruption.signal_number
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except EdgeferError as error:
        tell(error)
        return 2 if isinstance(error, UsageError) else 1
    except Exception as error:
        if os.environ.get("EDGEFER_DEBUG"):
            raise
        tell(f"{type(error).__name__}: {without_secrets(str(error))}; EDGEFER_DEBUG=1 shows more")
        return 1
    return status
