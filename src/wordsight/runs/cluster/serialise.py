"""Work as it travels to a worker: with no secrets, and in need of none of the driver's files."""

import io
import pickle
import tempfile
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from ray import cloudpickle

from wordsight.files.images import Picture, content_hash, identify
from wordsight.files.tables.rows import locate
from wordsight.files.templates import is_template_file
from wordsight.models.loading import Models
from wordsight.models.protocols import Completion, Request
from wordsight.models.server.model import ServerModel
from wordsight.reason.examples.pool import ExamplePool
from wordsight.reason.steps import Context
from wordsight.records import Item
from wordsight.runs.cluster.rpc import Line
from wordsight.settings import Settings

_line: Line  # a worker has one driver in its life


def pack(work: object) -> bytes:
    file = io.BytesIO()
    _Packer(file).dump(work)
    return file.getvalue()


def unpack(parcel: bytes, line: Line) -> Any:
    global _line
    _line = line
    return pickle.loads(parcel)


class DriverPath(type(Path())):  # type: ignore[misc]
    """An image on the driver. It is fetched only if a model needs its pixels."""

    driver_folder: str

    def absolute(self) -> Path:
        return Path(self.driver_folder, self)

    def open(self, mode: str = "rb") -> io.BytesIO:
        return io.BytesIO(_line.call("read", Path(self)))


@identify.register
def _identify(source: DriverPath) -> Picture:
    picture: Picture = _line.call("identify", Path(source))
    return replace(picture, source=source)


@content_hash.register
def _content_hash(source: DriverPath) -> str:
    return str(_line.call("hash", Path(source)))


class DriverModel(ServerModel):
    """The driver's server model, which alone has the address, the key and the budget."""

    identity = ""
    prompt_limit = 0

    def __init__(self, public: dict[str, Any]) -> None:
        vars(self).update(public)

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        sent = [replace(r, pictures=tuple(map(_on_driver, r.pictures))) for r in requests]
        return list(_line.call("complete", self.role, sent))


def _on_driver(picture: Picture) -> Picture:
    source = picture.source
    return replace(picture, source=Path(source)) if isinstance(source, DriverPath) else picture


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Item):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            return _item, (parts | {"columns": {}}, str(Path.cwd()))
        if isinstance(value, Settings):
            return _settings, (dict(value) | {"base_url": None}, _files(value))
        if isinstance(value, Models):  # each worker loads its own
            return _models, (value.settings, value.portable())
        if isinstance(value, Context):  # each worker fits the examples for itself
            learnt = value.collections, value.date_orders
            return Context, (value.settings, value.models, value.pool, {}, *learnt)
        if isinstance(value, ExamplePool):  # without what it has opened here
            return ExamplePool, value.makings
        if isinstance(value, ServerModel):
            public = ("name", "role", "identity", "prompt_limit", "chunk_requests")
            return DriverModel, ({name: getattr(value, name) for name in public},)
        return super().reducer_override(value)


def _item(parts: dict[str, Any], driver_folder: str) -> Item:
    for side in ("image", "image2"):
        if isinstance(parts[side], Path):
            parts[side] = DriverPath(parts[side])
            parts[side].driver_folder = driver_folder
    return Item(**parts)


def _files(settings: Settings) -> dict[str, bytes]:
    """The files that the pipeline itself opens, by setting."""
    names = ["guided_captions"] * bool(settings.guided_captions)
    names += ["template"] * bool(settings.template and is_template_file(settings.template))
    names += ["rq_fluency"] * settings.rq_fluency.endswith(".safetensors")
    return {name: locate(str(getattr(settings, name)), Path()).read_bytes() for name in names}


def _settings(values: dict[str, Any], files: dict[str, bytes]) -> Settings:
    for name, content in files.items():
        copy = Path(_scratch().name, Path(values[name]).name)
        copy.write_bytes(content)
        values[name] = str(copy)
    return Settings(**values)


def _models(settings: Settings, portable: dict[str, Any]) -> Models:
    return Models(settings, **portable)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="wordsight-")
