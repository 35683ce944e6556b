"""What a call is given to work on: an image, a folder, a table, a frame, or rows in memory."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias, cast

from wordsight.errors import UsageError
from wordsight.files.inputs import ANSWER_ROLES, Source, TableOptions, asked, read_examples
from wordsight.files.tables.reading import plain_name
from wordsight.files.tables.rows import ROLES, as_answer, build_item
from wordsight.jobs.frames import DataFrame, FrameCells, frame_rows, is_frame, snapshot
from wordsight.jobs.options import AnyPath, as_path
from wordsight.records import AnswerType, Example, Item

AnyRows: TypeAlias = AnyPath | DataFrame | Iterable[Item | Mapping[str, Any]]
AnyExamples: TypeAlias = AnyPath | DataFrame | Iterable[Example | Mapping[str, Any]]


class InputRows:
    """Each of `questions` is asked of every row, and `choices` replace the rows' own."""

    def __init__(
        self,
        given: AnyRows,
        options: TableOptions | None = None,
        questions: Sequence[str] = (),
        choices: Sequence[str] = (),
        answer_type: AnswerType | None = None,
    ) -> None:
        self.answer_type = answer_type  # of the rows that have no choices
        self.options = options or TableOptions()
        self.questions, self.choices = tuple(questions), tuple(choices)
        self.source: Source | None = None
        self._given: Any = given
        if isinstance(given, str | os.PathLike):
            self.source = Source(as_path(given), self.options, self.questions, self.choices)
        elif is_frame(given):
            self._given = snapshot(given)
            _check_frame(list(self._given.columns), self.options.columns)
        elif isinstance(given, Mapping):
            raise UsageError('the rows must be a list, such as [{"image": "a.jpg"}]')

    @property
    def skipped(self) -> Counter[str]:
        return self.source.skipped if self.source else Counter()

    @property
    def can_be_read_again(self) -> bool:
        return not isinstance(self._given, Iterator)

    def hold(self) -> None:
        """Keep rows that come one at a time, so that they can be read again."""
        if isinstance(self._given, Iterator):
            self._given = list(self._given)

    def whole(self) -> Source | list[Item]:
        """Every row, as it was given."""
        self.hold()
        return self.source or list(self._in_memory())

    def __iter__(self) -> Iterator[Item]:
        items = self.source or asked(
            islice(self._in_memory(), self.options.limit), self.questions, self.choices
        )
        if kind := self.answer_type:
            return (item if item.choices else replace(item, answer_type=kind) for item in items)
        return iter(items)

    def _in_memory(self) -> Iterator[Item]:
        return _items(self._given, self.options)


def held(given: AnyRows | AnyExamples) -> Any:
    """A path, a frame or a list: something that can be read again."""
    if isinstance(given, str | os.PathLike):
        return as_path(given)
    return snapshot(given) if is_frame(given) else list(cast(Iterable[Any], given))


def examples_in(
    given: Any, options: TableOptions, plain_ids: bool = False, with_empty: bool = False
) -> list[Example]:
    """The rows with an answer, of what `held` gave. They need not have each mapped column."""
    if isinstance(given, Path):
        return read_examples(given, options, plain_ids, with_empty)
    if not is_frame(given) and all(isinstance(each, Example) for each in given):
        return list(given)
    mapped = [options.columns[role] for role in ANSWER_ROLES if options.columns.get(role)]
    names = mapped or ANSWER_ROLES
    examples = []
    for item in example_items(given, options, "" if plain_ids else "example:"):
        cells = {plain_name(name): as_answer(cell) for name, cell in item.columns.items()}
        if answer := next(filter(None, (cells.get(plain_name(name)) for name in names)), None):
            examples.append(Example(item, answer))
    if not examples:
        raise UsageError(f"no row has anything in a column named {' or '.join(names)}")
    return examples


def example_items(given: Any, options: TableOptions, id_prefix: str = "") -> list[Item]:
    rows = list(frame_rows(given)) if is_frame(given) else given
    present = {"", *(plain_name(name) for row in rows if isinstance(row, Mapping) for name in row)}
    mapped = {role: name for role, name in options.columns.items() if plain_name(name) in present}
    if is_frame(given):
        _check_frame(list(given.columns), mapped)
    rows = [row.item if isinstance(row, Example) else row for row in rows]
    return list(_items(rows, replace(options, columns=mapped), id_prefix))


def _items(given: Any, options: TableOptions, id_prefix: str = "") -> Iterator[Item]:
    root, from_frame = (options.image_root or Path()).absolute(), is_frame(given)
    for place, row in enumerate(frame_rows(given) if from_frame else given):
        if isinstance(row, Item):
            yield row
            continue
        if not hasattr(row, "items"):
            raise UsageError(f'row {place + 1} must be a mapping, such as {{"image": "a.jpg"}}')
        cells = dict(row.items())
        item = build_item(cells, f"{id_prefix}{place + 1}", _roles(cells, options.columns), root)
        if from_frame:
            passed = FrameCells(item.columns)
            passed.frame, passed.place = given, place
            item = replace(item, columns=passed)
        yield item


def _check_frame(names: Sequence[str], mapped: Mapping[str, str]) -> None:
    """As for a table: a column of product descriptions must not hide the images unasked."""
    roles = _roles(names, mapped)
    if not {"image", "description"} & roles.keys() and mapped.get("image") != "":
        raise UsageError(
            f"the frame has no image or description column; it has {', '.join(names)}. "
            'Name one with columns={"image": NAME}'
        )
    from_describe = {"status", "error"} <= set(names) and "candidates" not in names
    if {"image", "description"} <= roles.keys() and not ("description" in mapped or from_describe):
        raise UsageError(
            'the frame has both image and description: add columns={"description": ""} to look at '
            'the images, or columns={"description": "description"} to use those words instead'
        )


def _roles(names: Iterable[str], mapped: Mapping[str, str]) -> dict[str, str]:
    by_plain = {plain_name(name): name for name in names}
    taken = set(map(plain_name, mapped.values()))
    wanted = {role: role for role in ROLES if role not in taken}
    wanted |= {role: plain_name(name) for role, name in mapped.items() if role in ROLES}
    for role, name in mapped.items():
        if name and role in ROLES and wanted[role] not in by_plain:
            raise UsageError(f"there is no column {name!r}; there are {', '.join(by_plain)}")
    return {role: by_plain[name] for role, name in wanted.items() if name and name in by_plain}
