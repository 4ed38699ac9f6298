"""Doing a study's jobs on all cores, and giving their results back in order."""

import contextlib
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import chain
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Protocol

from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.device.board import available_memory_mb, peak_memory_mb, usable_cores
from edgefer.edge.faces.choices import split_choice
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.ahead import is_large
from edgefer.edge.sources.photo_headers import estimated_pixels
from edgefer.edge.sources.photos import is_photo
from edgefer.edge.tools.study import journal

log = logging.getLogger(__name__)

DECODER_MB = 150
"""What a worker is taken to need for its pictures, on top of a loaded recognizer."""


class Job(Protocol):
    """One part of a study. Its `repr` must show every setting that affects its results."""

    @property
    def files(self) -> list[Path]: ...

    def results(self, recognizer: Recognizer, *, reads_ahead: bool) -> Iterator[Any]:
        """Anything that can be pickled. A failure is yielded as a `SourceError`, not raised."""


@contextlib.contextmanager
def batch_results(
    jobs: Sequence[Job], recognizer: Recognizer, set_up: Callable[[], None] | None = None
) -> Iterator[Iterator[Iterator[Any]]]:
    """The results of each job, in order. Jobs that an interrupted call finished are not redone.

    Args:
        set_up: A module-level function that each worker process calls first.
    """
    settings = _settings_key(recognizer)
    files = [job.files for job in jobs]
    # The folder does not depend on the list of files, so a study resumes after one is added.
    top = os.path.commonpath([path.absolute() for path in chain(*files)] or [Path.cwd()])
    with contextlib.ExitStack() as stack:
        key = journal.fingerprint(settings, top, [type(job).__name__ for job in jobs[:1]])
        folder = stack.enter_context(journal.journal_folder(key))
        paths = [
            folder / journal.fingerprint(job, journal.file_stamps(its_files))
            for job, its_files in zip(jobs, files, strict=True)
        ]
        to_do = {path: job for path, job in zip(paths, jobs, strict=True) if not path.exists()}
        if done := sum(path not in to_do for path in paths):
            log.info("resuming: %d of %d parts are already done", done, len(jobs))
        finishers: dict[Path, Callable[[], Path]] = {}
        if (count := _worker_count(list(to_do.values()))) > 1:
            pool = stack.enter_context(_workers(count, recognizer, folder, set_up))
            for path, job in to_do.items():
                finishers[path] = pool.submit(_work, job, path).result
        else:
            for path, job in to_do.items():
                results = job.results(recognizer, reads_ahead=True)
                finishers[path] = partial(journal.write_part, path, results)
        yield _in_order(paths, finishers)


def _in_order(paths: list[Path], finishers: dict[Path, Callable[[], Path]]) -> Iterator[Any]:
    finished: dict[Path, Path] = {}  # A file may be named twice.
    for path in paths:
        if path in finishers:
            finished[path] = finishers.pop(path)()
        yield _without_messages(journal.read_part(finished.get(path, path)))


def _without_messages(items: Iterator[Any]) -> Iterator[Any]:
    """Log what a worker logged, and pass on the rest."""
    for item in items:
        if isinstance(item, logging.LogRecord):
            log.handle(item)
        else:
            yield item


def _settings_key(recognizer: Recognizer) -> object:
    options = recognizer.options
    networks = [split_choice(options[part])[1] for part in ("detector", "landmarker")]
    return recognizer.made_by, options, journal.file_stamps(filter(None, networks))


def _worker_count(jobs: list[Job]) -> int:
    photos = [path for job in jobs for path in job.files if is_photo(path) and path.is_file()]
    if photos and is_large(estimated_pixels(max(photos, key=lambda path: path.stat().st_size))):
        return 1
    room = available_memory_mb() / ((peak_memory_mb() or 0) + DECODER_MB)
    return int(min(len(jobs), usable_cores(), room))


@contextlib.contextmanager
def _workers(
    count: int, recognizer: Recognizer, folder: Path, set_up: Callable[[], None] | None
) -> Iterator[ProcessPoolExecutor]:
    # A forked copy of a process that has loaded an engine can hang on the engine's locks.
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    # The recognizer goes through a file. Through a pipe, the workers would start one by one.
    stored = journal.write_part(folder / "recognizer", [recognizer])
    pool = ProcessPoolExecutor(count, context, _start_worker, (lifeline, set_up, stored))
    try:
        yield pool
    except BrokenProcessPool as error:
        raise EdgeferError(
            "a worker process was killed, perhaps for lack of memory",
            hint="give the same command again to resume",
        ) from error
    finally:
        held_end.close()
        pool.shutdown()
        lifeline.close()


# These two belong to a worker process.
_recognizer: Recognizer
_messages: SimpleQueue[logging.LogRecord] = SimpleQueue()


def _start_worker(lifeline: Connection, set_up: Callable[[], None] | None, stored: Path) -> None:
    global _recognizer
    # Ctrl-C reaches the workers too, but it is for the main process to end them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_closed, args=[lifeline], daemon=True).start()
    if set_up:
        set_up()
    (_recognizer,) = journal.read_part(stored)
    logging.getLogger("edgefer").addHandler(QueueHandler(_messages))


def _exit_when_closed(lifeline: Connection) -> None:
    """End this worker with the main process, whose end of the pipe closes even if it is killed."""
    lifeline.poll(None)
    os._exit(0)


def _work(job: Job, path: Path) -> Path:
    def results_and_messages() -> Iterator[object]:
        yield from job.results(_recognizer, reads_ahead=False)
        while not _messages.empty():
            yield _messages.get()

    return journal.write_part(path, results_and_messages())
