"""An image, a folder or a table as a stream of `Item`s."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.folders import IMAGE_SUFFIXES, folder_examples, folder_items
from wordsight.files.tables.cells import is_blank
from wordsight.files.tables.reading import (
    TABLE_SUFFIXES,
    WORKBOOKS,
    Table,
    holds_results,
    open_table,
    plain_name,
)
from wordsight.files.tables.rows import ROLES, as_answer, build_item
from wordsight.files.text import shortened
from wordsight.records import NOT_THERE, Example, Item

ANSWER_ROLES = ("answer", "label")
EMPTY = "empty"  # the status where a reviewer found that the image holds no answer


@dataclass(frozen=True)
class TableOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # role to header; "" for none
    image_root: Path | None = None
    encoding: str | None = None
    sheet: str | None = None
    limit: int | None = None  # rows or images, each of which gets every question

    def __post_init__(self) -> None:
        if unknown := self.columns.keys() - {*ROLES, *ANSWER_ROLES}:
            known = ", ".join((*ROLES, *ANSWER_ROLES))
            raise UsageError(f"--column cannot set {min(unknown)!r}; it sets {known}")
        if self.image_root and not self.image_root.is_dir():
            raise UsageError(f"--image-root: there is no folder {self.image_root}")


class Source:
    """The rows of INPUT. It can be read any number of times, and holds none in memory."""

    def __init__(
        self,
        path: Path,
        options: TableOptions | None = None,
        questions: Sequence[str] = (),
        choices: Sequence[str] = (),
    ) -> None:
        self.path = path
        self.options = options or TableOptions()
        self.questions = questions
        self.choices = tuple(choices)
        self.skipped: Counter[str] = Counter()  # files that are not images, on the last reading
        self.roles: dict[str, str] = {}
        self.table: Table | None = None
        suffix = path.suffix.lower()
        if not path.exists():
            raise UsageError(f"there is no file or folder {path}")
        if path.is_dir():
            return
        if suffix in TABLE_SUFFIXES:
            self.table = _open(path, self.options)
            given = {"question": questions, "choices": choices}
            mapped = {role: "" for role in given if given[role]}
            roles = _roles(path, self.table, {**self.options.columns, **mapped})
            self.roles = {role: name for role, name in roles.items() if role in ROLES}
            self._check_images(self.table)
        elif suffix and suffix not in IMAGE_SUFFIXES:
            raise UsageError(
                f"{path} is not an image or a table (.csv, .tsv, .xlsx, .jsonl, .parquet)"
            )

    def __iter__(self) -> Iterator[Item]:
        return asked(islice(self._rows(), self.options.limit), self.questions, self.choices)

    def _check_images(self, table: Table) -> None:
        def is_unused(role: str) -> bool:
            return all(is_blank(row.get(self.roles[role])) for row in table.rows())

        if "image2" in self.roles and is_unused("image2"):
            del self.roles["image2"]
        needs_images = "image" in self.roles and "description" not in self.roles
        if needs_images and is_unused("image") and next(table.rows(), None):
            in_workbook = self.path.suffix.lower() in WORKBOOKS
            raise UsageError(
                f"the column {self.roles['image']} of {self.path} is blank throughout"
                + " (pictures inside a workbook are not read)" * in_workbook
                + ": fill it with paths or URLs, or add --column image= to use the text alone"
            )

    def _rows(self) -> Iterator[Item]:
        if self.table:
            return _table_items(self.path, self.table, self.roles, self.options)
        if self.path.is_dir():
            self.skipped = Counter()  # a new one, since an earlier reading may still be under way
            return folder_items(self.path, self.skipped)
        name = str(self.path)
        return iter([Item(id=self.path.name, image=self.path.absolute(), image_name=name)])


def asked(
    items: Iterable[Item], questions: Sequence[str], choices: Sequence[str]
) -> Iterator[Item]:
    """Each of `questions` is asked of every item, and `choices` replace its own."""
    for item in items:
        if choices:
            item = replace(item, choices=tuple(choices))
        if questions:
            yield from (replace(item, question=question) for question in questions)
        else:
            yield item


def read_examples(
    path: Path,
    options: TableOptions | None = None,
    plain_ids: bool = False,
    with_empty: bool = False,
) -> list[Example]:
    """A table's rows that have an answer, or a folder with a subfolder for each label.

    A column that `options` maps need not be in this table. A row with no id is `FILE:NUMBER`,
    and an image `FOLDER:PATH`, lest it be taken for the input's row of that number or path.
    """
    prefix = "" if plain_ids else f"{path.resolve().name if path.is_dir() else path.name}:"
    if path.is_dir():
        return folder_examples(path, prefix)
    options = options or TableOptions()
    if _holds_corrections(path):
        options = TableOptions()
    table = _open(path, options)
    mapped = _present(options.columns, table)
    for role in ANSWER_ROLES:
        if role in options.columns and role not in mapped:
            raise UsageError(f"{path} has no column {options.columns[role]!r}")
    roles = _roles(path, table, mapped)
    answers = [role for role in ANSWER_ROLES if role in roles]
    answers = [role for role in answers if role in mapped] or answers
    if len(answers) != 1:
        found = "both an answer and a label column" if answers else "no answer or label column"
        raise UsageError(f"{path} has {found}; name the right answers with --column answer=NAME")
    column = roles[answers[0]]
    examples = [
        Example(item, answer)
        for item in _table_items(path, table, roles, options, prefix)
        if (answer := as_answer(item.columns.get(column)) or NOT_THERE)
        or (with_empty and item.columns.get("status") == EMPTY)
    ]
    if not examples:
        raise UsageError(f"{path} has no row with anything in its {column} column")
    return examples


def _holds_corrections(path: Path) -> bool:
    """We wrote that table, so the input's options do not describe it."""
    if path.suffix.lower() != ".csv" or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"review_key" in file.readline(4096)


def with_present_columns(path: Path, options: TableOptions) -> TableOptions:
    """The input's options for a second table, which need not have every mapped column."""
    if path.is_dir() or _holds_corrections(path):
        return TableOptions()
    return replace(options, columns=_present(options.columns, _open(path, options)))


def _present(columns: Mapping[str, str], table: Table) -> dict[str, str]:
    present = {"", *map(plain_name, table.columns)}
    return {role: name for role, name in columns.items() if plain_name(name) in present}


def _open(path: Path, options: TableOptions) -> Table:
    expected = [*ROLES, *ANSWER_ROLES, *filter(None, options.columns.values())]
    return open_table(path, expected, options.encoding, options.sheet)


def _table_items(
    path: Path, table: Table, roles: Mapping[str, str], options: TableOptions, id_prefix: str = ""
) -> Iterator[Item]:
    from wordsight.files.descriptions import as_described  # --help does without Pillow

    root = (options.image_root or path.parent).absolute()
    from_describe = _is_from_describe(table)
    for number, row in enumerate(table.rows(), 1):
        item = build_item(row, f"{id_prefix}{number}", roles, root)
        yield as_described(item, row) if from_describe else item


def _is_from_describe(table: Table) -> bool:
    return holds_results(table.columns) and "candidates" not in table.columns


def _roles(path: Path, table: Table, mapped: Mapping[str, str]) -> dict[str, str]:
    """Which column plays each part: the one that the user mapped, else the one of that name."""
    if not table.columns:
        raise UsageError(f"{path} is empty")
    listed = shortened(", ".join(map(shortened, table.columns)), 400)
    taken = set(map(plain_name, mapped.values()))
    roles = {}
    for role in (*ROLES, *ANSWER_ROLES):
        wanted = mapped.get(role, "" if role in taken else role)
        found = [name for name in table.columns if plain_name(name) == plain_name(wanted)]
        if mapped.get(role) in found:
            found = [wanted]
        if wanted and len(found) > 1:
            raise UsageError(f"{path} has {' and '.join(found)}: pick with --column {role}=NAME")
        if wanted and found:
            roles[role] = found[0]
        elif mapped.get(role) and role in ROLES:
            raise UsageError(f"{path} has no column {wanted!r}; it has {listed}")
    if "image" not in roles and "description" not in roles and mapped.get("image") != "":
        raise UsageError(
            f"{path} has no image or description column; it has {listed}. "
            "Name one with --column image=NAME"
        )
    unsettled = "description" not in mapped and not _is_from_describe(table)
    if "image" in roles and "description" in roles and unsettled:
        raise UsageError(
            f"{path} has both image and description: add --column description= to look at the "
            "images, or --column description=description to use those words in their place"
        )
    return roles
