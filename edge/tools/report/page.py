"""A run as one HTML page with nothing to fetch. Only the timelines need its script."""

from collections.abc import Iterator
from itertools import chain

from edgefer.edge.outputs.colours import label_colours
from edgefer.edge.tools.report.chronicle import ChangeList, period_table
from edgefer.edge.tools.report.document import head, resource
from edgefer.edge.tools.report.faces import face_cards
from edgefer.edge.tools.report.history import Folder, Recording, Run
from edgefer.edge.tools.report.selection import Limits, Selection
from edgefer.edge.tools.report.timeline import shared_data, timeline
from edgefer.edge.tools.report.totals import Summary, photo_section, recording_totals
from edgefer.edge.tools.report.tracks import fair_limit, total_seconds
from edgefer.edge.tools.report.wording import Labels, count, duration, made_by, text, utc

MAX_BYTES = 5_000_000
MAX_EMPTY_FILES = 10
NO_LABEL_COLOUR = "#4a5260"
SCRIPTS = ("drawing.js", "timeline.js")


def render(run: Run, title: str) -> str:
    """The page. Where long names would make it too large, it shows half as much, and so on."""
    limits = Limits()
    while True:
        page = "\n".join(_Page(run, Selection(run, limits)).parts(title))
        if len(page.encode()) < MAX_BYTES or not limits.sections:
            return page
        limits = limits.halved()


class _Page:
    def __init__(self, run: Run, selection: Selection) -> None:
        self._run = run
        self._selection = selection
        self._labels = Labels(run.labels)
        self._photo_folders = [folder for folder in run.folders if folder.photos]

    def parts(self, title: str) -> Iterator[str]:
        selection = self._selection
        script = "".join(map(resource, SCRIPTS))
        folders = self._photo_folders[: selection.limits.sections]
        sections: list[Recording | Folder] = [*selection.recordings, *folders]
        section_count = len(self._run.recordings) + len(self._photo_folders)
        max_photos = fair_limit([len(folder.photos) for folder in folders], selection.limits.photos)
        yield from head(title, resource("page.css") + self._colour_rules(), script)
        yield from self._header(title, without_section=section_count - len(sections))
        if section_count > 1:
            anchors = {part: number for number, part in enumerate(sections)}
            yield from Summary(self._run, self._labels, anchors).parts(selection)
        for number, part in enumerate(sections):
            yield f"<section id=part{number}>"
            if isinstance(part, Recording):
                yield from self._recording(part)
            else:
                yield from photo_section(part, self._labels, max_photos)
            yield "</section>"
        yield f"{shared_data(self._run)}<script>{script}</script></html>"

    def _colour_rules(self) -> str:
        run = self._run
        # A label's colour depends on its place in the model, not on when it was first seen.
        in_order = chain(*run.model_labels, run.labels)
        colours = label_colours([label for label in in_order if label is not None])
        return "".join(
            f".l{number}{{--colour:{NO_LABEL_COLOUR if label is None else colours[label]}}}"
            for label, number in run.labels.items()
        )

    def _header(self, title: str, without_section: int) -> Iterator[str]:
        run = self._run
        yield f"<header><h1>{text(title)}</h1>"
        yield "<p class=aside>These are visible expressions as a model named them, not feelings."
        yield "A person who is away for more than a moment counts as a new face.</p>"
        if run.damaged_lines:
            yield f"<p class=note>Left out: {count(run.damaged_lines, 'cut or damaged line')}.</p>"
        if empty := run.empty_files:
            names = ", ".join(text(path.name) for path in empty[:MAX_EMPTY_FILES])
            yield f"<p class=note>Passed over {count(len(empty), 'empty file')}: {names}"
            yield f"{'…' if len(empty) > MAX_EMPTY_FILES else ''}</p>"
        if without_section:
            yield f"<p class=note>{without_section:,} of the recordings and folders have no section"
            yield "of their own. They count in the totals.</p>"
        yield "</header>"

    def _recording(self, recording: Recording) -> Iterator[str]:
        run = self._run
        labels = self._labels
        yield f"<h2>{text(recording.title)}</h2><p class=aside>{_facts(recording)}</p>"
        yield made_by(recording.made_by)
        if recording.faces or recording.gaps:
            yield self._key(recording)
            yield from timeline(run, recording, self._selection)
        if recording.faces:
            yield from recording_totals(run, recording, labels)
            yield from face_cards(recording, self._selection.listed_faces(recording), labels)
            yield from period_table(recording, labels)
        else:
            yield "<p>No face was seen.</p>"
        yield from ChangeList(run, recording, labels).parts(self._selection)

    def _key(self, recording: Recording) -> str:
        seen = sorted(total_seconds(face.labels for face in recording.faces.values()))
        tags = [*map(self._labels.tag, seen), "<span class='label absent'>not in view</span>"]
        if recording.gaps:
            tags.append("<span class='label gap'>gap: no frames</span>")
        return f"<ul class='shares key' aria-label='Colour key'><li>{' <li>'.join(tags)}</ul>"


def _facts(recording: Recording) -> str:
    start = f" from {utc(recording.clock[0][1])}" if recording.clock else ""
    facts = (
        f"{duration(recording.end_s - recording.start_s)}{start}: "
        f"{count(recording.frames, 'frame')}, {count(len(recording.faces), 'face')}."
    )
    if gaps := recording.gaps:
        facts += f" {count(gaps.counts()[0], 'gap')} without frames, {duration(gaps.seconds()[0])}"
        facts += " in all."
    return facts
