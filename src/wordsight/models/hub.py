"""Find a checkpoint on disk, and download it the first time."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError, first_line
from wordsight.files.cache import cache_key
from wordsight.files.tables.rows import locate

log = logging.getLogger(__name__)

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_SMALL_FILES = (".json", ".txt", ".model", ".jinja")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in order of preference
_WRITING_HEADS = ("ConditionalGeneration", "CausalLM", "ImageTextToText", "VisionEncoderDecoder")

_may_download = ContextVar("may_download", default=True)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.read_json("config.json")

    @property
    def sees(self) -> bool:
        return "vision_config" in self.config or "image_size" in self.config.get("encoder", {})

    @property
    def writes_about_images(self) -> bool:
        """CLIP sees too, but has no head for writing."""
        return self.sees and self.is_built_as(*_WRITING_HEADS)

    @property
    def model_type(self) -> str:
        return str(self.config.get("model_type"))

    @property
    def chat_template(self) -> str:
        """From any of the places where those are kept. Empty if it has none."""
        if (path := self.folder / "chat_template.jinja").exists():
            return path.read_text("utf-8")
        files = ("chat_template.json", "processor_config.json", "tokenizer_config.json")
        templates = (self.read_json(file).get("chat_template") for file in files)
        found = next(filter(None, templates), "")
        if isinstance(found, list):
            found = {each["name"]: each["template"] for each in found}.get("default", "")
        return str(found)

    @property
    def weight_files(self) -> list[Path]:
        return _weight_files(self.folder)

    @property
    def pixel_statistics(self) -> tuple[list[float], list[float]]:
        """Each channel's mean and deviation, for pixels from 0 to 255."""
        config = self.read_json("preprocessor_config.json")
        mean, deviation = (config.get(key, [0.5] * 3) for key in ("image_mean", "image_std"))
        return [255 * each for each in mean], [255 * each for each in deviation]

    def is_built_as(self, *kinds: str) -> bool:
        names = self.config.get("architectures") or ()
        return any(kind in name for name in names for kind in kinds)

    def read_json(self, file: str) -> dict[str, Any]:
        """The file's content, or nothing if the checkpoint has no such file."""
        return _read_json(self.folder / file)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path} is not a JSON object: {error}") from error


def find_checkpoint(name: str) -> Checkpoint:
    """A local folder or a Hugging Face id. The network is used only for what is not on disk."""
    folder = locate(name, Path())
    if folder.is_dir():
        if not _is_complete(folder):
            raise UsageError(f"{name} is not a model folder: it lacks config.json or the weights")
        files = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(folder.iterdir())]
        return Checkpoint(name, folder, cache_key(str(folder.resolve()), files))
    folder = _downloaded(name) or _download(name)
    return Checkpoint(name, folder, revision=folder.name)


@contextmanager
def without_downloads() -> Iterator[None]:
    """In this thread, a checkpoint that is not on disk is an error."""
    before = _may_download.set(False)
    try:
        yield
    finally:
        _may_download.reset(before)


def _is_complete(folder: Path) -> bool:
    return (folder / "config.json").exists() and bool(_weight_files(folder))


def _weight_files(folder: Path) -> list[Path]:
    """None unless all are there."""
    for pattern in _WEIGHTS:
        whole = pattern.replace("*", "")
        shards = _read_json(folder / f"{whole}.index.json").get("weight_map", {}).values()
        for files in ([folder / shard for shard in sorted(set(shards))], [folder / whole]):
            if files and all(file.exists() for file in files):
                return files
    return []


def _downloaded(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError as error:
        raise UsageError(f"{name!r} is neither a model folder nor a Hugging Face id") from error
    if isinstance(config, str) and _is_complete(Path(config).parent):
        return Path(config).parent
    return None


def _download(name: str) -> Path:
    if not _may_download.get():
        raise UsageError(f"{name} has not been downloaded")
    import huggingface_hub as hub

    try:
        files = hub.list_repo_files(name)
        small = [f for f in files if f.endswith(_SMALL_FILES) and not f.startswith("onnx/")]
        formats = [[f for f in files if "/" not in f and Path(f).match(p)] for p in _WEIGHTS]
        weights = next(filter(None, formats), [])
        if not weights or "config.json" not in files:
            raise UsageError(f"{name} has no config.json and weights in the transformers format")
        size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(name, f)).size or 0 for f in weights)
        log.info("Downloading %s (%.2f GB), once", name, size / 1e9)
        # The weights come last: their presence is what marks a download as finished.
        for file in small + weights:
            path = hub.hf_hub_download(name, file)
    except UsageError:
        raise
    except Exception as error:  # the hub client's failures share no base class
        cause = first_line(error)
        raise UsageError(
            f"no model {name!r}: it is not a folder, and Hugging Face did not give it ({cause})"
        ) from error
    return Path(path).parent
