"""`edgefer classify`: one line or row for each clip."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import SourceError, UsageError
from edgefer.edge.core.failures import Failures
from edgefer.edge.core.results import ClipResult
from edgefer.edge.outputs.clips import ClipOutput
from edgefer.edge.outputs.output import STANDARD_OUTPUT
from edgefer.edge.outputs.records import Origin
from edgefer.edge.pipeline.classify import classify_file
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.opening import files_behind
from edgefer.edge.sources.study import gather_study
from edgefer.edge.tools.run.parts import in_parts
from edgefer.edge.tools.run.settings import OutputSettings, model_files


@dataclass(frozen=True)
class _Clips:
    """One part of a study: a clip, or some photos."""

    names: tuple[str, ...]
    cropped: bool
    aspect: float | None

    @property
    def files(self) -> list[Path]:
        return [path for name in self.names for path in files_behind(name)]

    def results(
        self, recognizer: Recognizer, *, reads_ahead: bool
    ) -> Iterator[ClipResult | SourceError]:
        for name in self.names:
            try:
                yield classify_file(name, recognizer, self.cropped, self.aspect, reads_ahead)
            except SourceError as error:
                yield error


def classify_clips(
    names: Sequence[str],
    recognizer_options: dict[str, Any],
    *,
    cropped: bool = False,
    aspect: float | None = None,
    as_json: bool = False,
    csv: str | None = None,
    set_up: Callable[[], None] | None = None,
) -> int:
    """Classify each clip, and return the exit status. After a clip fails, the rest are still read.

    Args:
        set_up: A module-level function that each worker process of a study calls first.
    """
    if as_json and csv == STANDARD_OUTPUT:
        raise UsageError("--json and --csv - both write to standard output", hint="name a file")
    failures = Failures()
    study = gather_study(names, failures.report, as_clips=True)
    OutputSettings(csv=csv).check_targets([*study.files, *model_files(recognizer_options)])
    recognizer = Recognizer(**recognizer_options)
    jobs = [_Clips(part, cropped, aspect) for part in in_parts(study.sources)]
    output = ClipOutput(Origin(recognizer.made_by, study.annotations), csv, as_json=as_json)
    with contextlib.closing(output), contextlib.ExitStack() as stack:
        parts: Iterator[Iterator[ClipResult | SourceError]]
        if study.is_batch and len(jobs) > 1:
            from edgefer.edge.tools.study.batch import batch_results

            parts = stack.enter_context(batch_results(jobs, recognizer, set_up))
        else:
            parts = (job.results(recognizer, reads_ahead=True) for job in jobs)
        for result in itertools.chain.from_iterable(parts):
            if isinstance(result, SourceError):
                failures.report(result)
            else:
                with interrupts.held():
                    output.write(result)
    return failures.exit_status
