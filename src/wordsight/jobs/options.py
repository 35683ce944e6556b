"""Settings as a command line or a file writes them, and the options of one call from Python."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, get_args, get_origin

from wordsight.files.inputs import TableOptions
from wordsight.files.tables.rows import locate
from wordsight.files.templates import is_template_file
from wordsight.jobs.labels import comma_list
from wordsight.settings import Settings, make_settings

AnyPath: TypeAlias = str | os.PathLike[str]
Outputs: TypeAlias = AnyPath | Iterable[AnyPath] | None


class RunOptions(TypedDict, total=False):
    """The keywords of every call that takes rows. Each is the commands' option of that name."""

    output: Outputs
    overwrite: bool
    columns: Mapping[str, str]
    image_root: AnyPath | None
    encoding: str | None
    sheet: str | None
    limit: int | None


def as_path(name: AnyPath) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path raises on a name like ~1.jpg)


def as_paths(names: Outputs) -> list[Path]:
    return list(map(as_path, [names] if isinstance(names, str | os.PathLike) else names or ()))


def table_options(options: Mapping[str, Any]) -> TableOptions:
    """Those of `RunOptions` that say how to read the rows."""
    given = {name: value for name, value in options.items() if name not in ("output", "overwrite")}
    if root := given.get("image_root"):
        given["image_root"] = as_path(root)
    return TableOptions(**given)


def setting_types(name: str) -> list[Any]:
    """A setting's type, and the members of it if it is a union."""
    annotation = Settings.model_fields[name].annotation
    return [annotation, *get_args(annotation)]


def is_list(name: str) -> bool:
    return any(get_origin(kind) is tuple for kind in setting_types(name))


def written_options(written: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Settings as a file in `folder` has them, ready for `Wordsight(**options)`."""
    return validated(spelled_out(written, folder))


def spelled_out(written: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    options = {name.replace("-", "_"): value for name, value in written.items()}
    for name, value in options.items():
        if name not in Settings.model_fields or not isinstance(value, str):
            continue
        if is_list(name):
            options[name] = comma_list(value)
        elif Path in setting_types(name):
            options[name] = locate(value, folder)
        elif name == "template" and is_template_file(value):
            options[name] = str(locate(value, folder))
    return options


def validated(options: Mapping[str, Any]) -> dict[str, Any]:
    settings = make_settings(**options)
    return {name: getattr(settings, name) for name in options}
