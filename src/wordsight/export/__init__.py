"""A run's labels, with a reviewer's answers in place, in the forms that other tools read."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.export.folders import check_folder, write_folders
from wordsight.export.label_studio import interface_path, write_tasks
from wordsight.export.labelled import Labelled, labelled
from wordsight.export.xmp import write_sidecars
from wordsight.files.results import write_results
from wordsight.render.thumbnails import ImageFinder
from wordsight.review.state import Review
from wordsight.runs.outputs import check_names

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Targets:
    tables: Sequence[Path] = ()
    folders: Path | None = None
    label_studio: Path | None = None
    xmp: bool = False

    def check(self, inputs: Sequence[Path], overwrite: bool) -> None:
        """Before any row is read."""
        if self == Targets(self.tables) and not self.tables:
            raise UsageError("say where to save: -o FILE, --folders DIR, --label-studio or --xmp")
        check_names(self.tables, [], overwrite)
        files = list(self.tables)
        if tasks := self.label_studio:
            if tasks.suffix.lower() != ".json":
                raise UsageError(f"cannot write {tasks}: Label Studio's tasks must end in .json")
            files += [tasks, interface_path(tasks)]
        for file in filter(Path.exists, files):
            if any(path.exists() and file.samefile(path) for path in inputs):
                raise UsageError(
                    "the results and the corrections are never replaced: name another file"
                )
            if not overwrite:
                raise UsageError(f"{file} exists: name another file, or add --overwrite")


def export(review: Review, targets: Targets, skip_doubtful: bool = False) -> dict[str, int]:
    """Returns how many rows, copies, tasks and sidecars were written."""
    rows = [] if targets == Targets(targets.tables) else _with_images(review, targets)
    written = {}
    if targets.tables:
        write_results(targets.tables, (row.result for row in review.rows()))
        written["rows"] = review.entries.row_count
        reviewed = len({review.entries.all[number - 1].row for number in review.answers})
        yours = f", with your answers in {reviewed:,} of {written['rows']:,} rows" * bool(reviewed)
        log.info("Wrote %s%s.", ", ".join(map(str, targets.tables)), yours)
    if targets.label_studio:
        written["tasks"] = write_tasks(rows, targets.label_studio)
        names = targets.label_studio, interface_path(targets.label_studio)
        log.info("Wrote %s tasks to %s, and their interface to %s.", written["tasks"], *names)
    if targets.folders or targets.xmp:
        rows = _without_doubtful(rows, skip_doubtful)
    if targets.folders:
        written["copies"] = write_folders(rows, targets.folders)
        log.info("Copies sorted into %s: %s.", targets.folders, f"{written['copies']:,}")
    if targets.xmp:
        written["sidecars"] = write_sidecars(rows)
        log.info("Sidecars with these keywords: %s.", f"{written['sidecars']:,}")
    return written


def _with_images(review: Review, targets: Targets) -> list[Labelled]:
    finder, has_tags = review.finder or ImageFinder(), review.entries.has_tags
    rows = [labelled(row.result, finder, has_tags) for row in review.rows()]
    if targets.folders:
        check_folder(rows, targets.folders)
    answered = [row for row in rows if any(answer.labels for answer in row.answers)]
    if unlabelled := len(rows) - len(answered):
        log.warning("Rows that failed or have no label: %s.", f"{unlabelled:,}")
    if lost := [row for row in answered if not (row.images and all(i.path for i in row.images))]:
        problem = (
            f"{len(lost):,} of the rows, such as {lost[0].id}, have an image that is missing, has "
            "changed or was no file. If the images were moved, --image-root says where they are"
        )
        if len(lost) == len(answered) and not (targets.folders and targets.folders.exists()):
            raise UsageError(problem)
        log.warning("%s.", problem)
    return rows


def _without_doubtful(rows: list[Labelled], skip: bool) -> list[Labelled]:
    """A skipped row stays, with no label, so that what an earlier export wrote for it goes."""
    if count := sum(row.needs_review and any(a.labels for a in row.answers) for row in rows):
        what = "are left out" if skip else "are included; --skip-doubtful leaves them out"
        log.warning("Rows that need review (%s) %s.", f"{count:,}", what)
    return [
        replace(row, answers=tuple(replace(answer, labels=()) for answer in row.answers))
        if skip and row.needs_review
        else row
        for row in rows
    ]
