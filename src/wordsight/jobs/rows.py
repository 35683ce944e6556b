"""What a call is given to work on: an image, a folder, a table, or rows in memory."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from wordsight.errors import UsageError
from wordsight.files.inputs import Source, TableOptions
from wordsight.files.tables.reading import plain_name
from wordsight.files.tables.rows import ROLES, build_item
from wordsight.jobs.options import AnyPath, as_path
from wordsight.records import Item

AnyRows: TypeAlias = AnyPath | Iterable[Item | Mapping[str, Any]]


class InputRows:
    """Each of `questions` is asked of every row, and `choices` replace the rows' own."""

    def __init__(
        self,
        given: AnyRows,
        options: TableOptions | None = None,
        questions: Sequence[str] = (),
        choices: Sequence[str] = (),
    ) -> None:
        self.options = options or TableOptions()
        self.questions, self.choices = tuple(questions), tuple(choices)
        self.source: Source | None = None
        self._given: Iterable[Any] = ()
        if isinstance(given, str | os.PathLike):
            self.source = Source(as_path(given), self.options, self.questions, self.choices)
        else:
            self._given = given

    @property
    def skipped(self) -> Counter[str]:
        return self.source.skipped if self.source else Counter()

    def hold(self) -> None:
        """Keep rows that come one at a time, so that they can be read again."""
        if isinstance(self._given, Iterator):
            self._given = list(islice(self._given, self.options.limit))

    def whole(self) -> Source | list[Item]:
        """Every row, as it was given."""
        self.hold()
        return self.source or list(self._in_memory())

    def __iter__(self) -> Iterator[Item]:
        if self.source:
            yield from self.source
            return
        for item in islice(self._in_memory(), self.options.limit):
            if self.choices:
                item = replace(item, choices=self.choices)
            if self.questions:
                yield from (replace(item, question=question) for question in self.questions)
            else:
                yield item

    def _in_memory(self) -> Iterator[Item]:
        root = (self.options.image_root or Path()).absolute()
        for number, row in enumerate(self._given, 1):
            if isinstance(row, Item):
                yield row
            elif hasattr(row, "items"):
                cells = dict(row.items())
                yield build_item(cells, str(number), _roles(cells, self.options.columns), root)
            else:
                raise UsageError(f'row {number} must be a mapping, such as {{"image": "a.jpg"}}')


def _roles(names: Iterable[str], mapped: Mapping[str, str]) -> dict[str, str]:
    by_plain = {plain_name(name): name for name in names}
    taken = set(map(plain_name, mapped.values()))
    wanted = {role: role for role in ROLES if role not in taken}
    wanted |= {role: plain_name(name) for role, name in mapped.items() if role in ROLES}
    for role, name in mapped.items():
        if name and role in ROLES and wanted[role] not in by_plain:
            raise UsageError(f"a row has no column {name!r}; it has {', '.join(by_plain)}")
    return {role: by_plain[name] for role, name in wanted.items() if name and name in by_plain}
