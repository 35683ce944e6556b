"""A run that can be stopped at any moment, and does only what is missing when it is repeated."""

import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias

from wordsight import release
from wordsight.errors import RunStoppedError, UsageError, WordsightError
from wordsight.files.atomic import discard_drafts
from wordsight.files.cache import cache_key
from wordsight.files.downloads import fetched
from wordsight.files.images import content_hash
from wordsight.files.results import from_row, to_row
from wordsight.records import ImageSource, Item, Result
from wordsight.runs.fingerprints import content_key, difference
from wordsight.runs.journal import Journal
from wordsight.runs.outputs import check_untouched, publish
from wordsight.runs.tally import Tally, counted

log = logging.getLogger(__name__)

SECONDS_BETWEEN_REVISIONS = 10

Answerer: TypeAlias = Callable[[Iterable[Item]], Iterable[Result]]  # one result an item, in order


class ResumableRun:
    """Entering locks the outputs, and refuses any that holds something worth keeping.

    `setup` is all that decides a result besides its row (see `run_setup`). Rows are known by
    content; `by_id` adds the id, for when rows that look alike may be answered differently.
    `revisions` gives those of the models found so far, and is asked again as the run goes on.
    """

    def __init__(
        self,
        outputs: Sequence[Path],
        setup: Mapping[str, Any],
        overwrite: bool = False,
        by_id: bool = False,
        revisions: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        self.tally = Tally()
        self._outputs = list({output.resolve(): output for output in outputs}.values())
        self._revisions = revisions
        self._revisions_due = 0.0
        self._setup = {**setup, **revisions()}
        self._overwrite = overwrite
        self._by_id = by_id
        self._release = release.VERSION
        self._last_hashed: tuple[ImageSource | None, str] = (None, "")

    def __enter__(self) -> Self:
        with _storage_failures(self._outputs[0]), ExitStack() as stack:
            self._journals = []
            for output in self._outputs:
                journal = Journal(output)
                stack.callback(journal.close)
                self._journals.append(journal)
                if not self._overwrite:
                    check_untouched(journal)
                    self._check_setup(journal)
            # Every output has a journal to guard it; the one that knows most keeps the rows.
            self._journal = max(self._journals, key=lambda j: self._fits(j) and j.answer_count())
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def missing(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items that `complete` would have to answer."""
        fits = self._is_reusable(self._journal)
        return (item for item in items if not (fits and self._journal.answer(self._key(item))))

    def check_rows(self, items: Iterable[Item], rows: int, limited: bool) -> None:
        """Refuse to swap an output's answers for those of other rows, or of the first few."""
        for journal in self._journals:
            written = journal.note("answers_written") if journal.output.exists() else 0
            if self._overwrite or not written:
                continue
            if limited and rows < (held := journal.note("rows_written")):
                fault = f"has {counted(held, 'row')}, of which --limit would leave {rows:,}"
            elif journal is self._journal and not journal.knew_any(map(self._marks, items)):
                fault = "has results of other rows or questions"
            else:
                continue
            raise UsageError(f"{journal.output} {fault}: choose another output, or add --overwrite")

    def complete(
        self,
        items: Iterable[Item],
        answer: Answerer,
        advance: Callable[[bool], None] = lambda reused: None,
        finish: Callable[[Result], Result] = lambda result: result,
    ) -> Tally:
        """Answer what is missing or failed, then write the outputs in the order of `items`.

        `finish` has the last word on every result, fresh or reused, before it is saved.
        """
        with _storage_failures(self._journal.output):
            for journal in self._journals:
                discard_drafts(journal.output)
                journal.begin(self._setup, self._release, keep_answers=self._is_reusable(journal))
            try:
                self._answer_missing(items, answer, advance, finish)
            except (RunStoppedError, KeyboardInterrupt):
                with suppress(OSError, sqlite3.Error, WordsightError):
                    self._publish_part()
                raise
            self.tally.changes = self._journal.changes()
            publish(self._journals, self._journal.rows, self._overwrite)
            for journal in self._journals:
                self._note_written(journal, partial_rows=None)
                journal.finish()
        return self.tally

    def kept(self, name: str) -> Any:
        """What `keep` was given in a run whose answers this one goes on from."""
        return (self._journal.note("learnt") or {}).get(name)

    def keep(self, name: str, value: object) -> None:
        for journal in self._journals:
            journal.set_notes(learnt=(journal.note("learnt") or {}) | {name: value})

    def results(self, held: bool = False) -> Iterator[Result]:
        return map(from_row, self._journal.rows(held))

    def _answer_missing(
        self,
        items: Iterable[Item],
        answer: Answerer,
        advance: Callable[[bool], None],
        finish: Callable[[Result], Result],
    ) -> None:
        waiting: deque[tuple[int, str, str]] = deque()

        def record(place: int, name: str, key: str, result: Result, reused: bool) -> None:
            is_new_answer = result.status == "ok" and not reused
            result = finish(result)
            self._journal.record(place, name, key, to_row(result), is_new_answer)
            self.tally.add(result)
            self.tally.reused += reused
            advance(reused)

        def unanswered() -> Iterator[Item]:
            for place, item in enumerate(fetched(items)):  # a row is known by its image's content
                name, key = self._marks(item)
                if row := self._journal.answer(key):
                    record(place, name, key, _moved_to(from_row(row), item), reused=True)
                else:
                    waiting.append((place, name, key))
                    yield item

        for result in answer(unanswered()):
            if time.monotonic() > self._revisions_due:
                self._note_revisions()
            record(*waiting.popleft(), result, reused=False)
        if self._revisions_due:
            self._note_revisions()

    def _note_revisions(self) -> None:
        """A model that was not on disk at the start is known only once a row has needed it."""
        self._revisions_due = time.monotonic() + SECONDS_BETWEEN_REVISIONS
        self._setup |= self._revisions()
        self._check_setup(self._journal)
        for journal in self._journals:
            journal.set_notes(setup=journal.note("setup") | self._setup)

    def _publish_part(self) -> None:
        """Show what a stopped run has, unless a file holds more or a finished run's results."""
        rows = self.tally.rows
        lacking = [
            journal
            for journal in self._journals
            if rows > (journal.note("partial_rows") or rows if journal.output.exists() else 0)
        ]
        if lacking:
            publish(lacking, self._journal.rows, self._overwrite)
            for journal in lacking:
                self._note_written(journal, partial_rows=rows)
                log.info("%s has the %s done so far.", journal.output, counted(rows, "row"))

    def _note_written(self, journal: Journal, partial_rows: int | None) -> None:
        answers, rows = self.tally.answered, self.tally.rows
        journal.set_notes(partial_rows=partial_rows, answers_written=answers, rows_written=rows)

    def _marks(self, item: Item) -> tuple[str, str]:
        """What the user would call the same row, even if its content has changed; and its key."""
        key = self._key(item)
        return cache_key(item.image_name, item.question)[:24] if item.image_name else key, key

    def _key(self, item: Item) -> str:
        key = content_key(item, self._hash)
        return (cache_key(key, item.id) if self._by_id else key)[:32]

    def _hash(self, image: ImageSource) -> str:
        if image is not self._last_hashed[0]:  # the questions about one image are neighbours
            sha256 = (
                self._journal.image_hash(image) if isinstance(image, Path) else content_hash(image)
            )
            self._last_hashed = (image, sha256)
        return self._last_hashed[1]

    def _fits(self, journal: Journal) -> bool:
        return difference(journal.note("setup") or self._setup, self._setup) is None

    def _is_reusable(self, journal: Journal) -> bool:
        """An upgrade may change answers. It costs none, unless the user asks to start over."""
        is_outdated = self._overwrite and journal.note("release") != self._release
        return self._fits(journal) and not is_outdated

    def _check_setup(self, journal: Journal) -> None:
        has_unsaved_work = not journal.note("finished") and journal.answer_count()
        has_answers = journal.output.exists() and journal.note("answers_written") != 0
        if not self._fits(journal) and (has_answers or has_unsaved_work):
            raise UsageError(
                f"{journal.output} has results of a run with "
                f"{difference(journal.note('setup'), self._setup)}: "
                "choose another output, or add --overwrite"
            )


def _moved_to(result: Result, item: Item) -> Result:
    """An earlier answer to the same content, under this row's names and columns."""
    sources = [image for image in (item.image, item.image2) if image is not None]
    trace = result.trace
    if len(sources) == len(trace.images):
        images = tuple(
            replace(seen, path=str(source.absolute()) if isinstance(source, Path) else None)
            for seen, source in zip(trace.images, sources, strict=True)
        )
        trace = replace(trace, images=images)
    return replace(result, id=item.id, image=item.image_name, columns=item.columns, trace=trace)


@contextmanager
def _storage_failures(output: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise UsageError(f"cannot write in the folder of {output}") from error
        raise RunStoppedError(
            f"cannot save beside {output} ({error}); make room, and the same command goes on"
        ) from error
