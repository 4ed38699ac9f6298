"""The entry point: commands, and how their failures become one line and an exit status."""

import os
import sys

import click

from edgefer.edge.cli import native_messages, process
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
from edgefer.edge.cli.messages import tell
from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import EdgeferError, UsageError
from edgefer.edge.core.text import without_secrets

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
        process.hide_scipy()


def main() -> None:
    process.set_up()
    sys.exit(_exit_status())


def _exit_status() -> int:
    """Run the command, and turn whatever stops it into a message and an exit status."""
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
        # The reader closed the pipe, as `head` does. Python's last flush must not fail on it too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except EdgeferError as error:
        tell(error)
        return 2 if isinstance(error, UsageError) else 1
    except Exception as error:
        if process.is_debugging():
            raise
        native_messages.print_tail()
        tell(f"{type(error).__name__}: {without_secrets(str(error))}; EDGEFER_DEBUG=1 shows more")
        return 1
    return status
