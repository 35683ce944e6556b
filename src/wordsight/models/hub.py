"""Find a checkpoint on disk, and download it the first time."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wordsight.activity import working
from wordsight.errors import UsageError, first_line
from wordsight.files.cache import cache_key
from wordsight.files.tables.rows import locate

log = logging.getLogger(__name__)

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# The commits that wordsight's defaults were measured with. Other models follow their main branch.
PINNED = {
    "google/flan-t5-large": "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolVLM-500M-Instruct": "753c1752602b5e739af7a7fa6947a635051897a3",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
_VOCABULARIES = ("tokenizer.json", "*.model", "vocab.*")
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


def find_checkpoint(name: str, optional: Sequence[str] = ()) -> Checkpoint:
    """A local folder or a Hugging Face id. The network is used only for what is not on disk.

    `optional` files matter if the model has them, so a cache that was never asked will not do.
    """
    folder = locate(name, Path())
    if folder.is_dir():
        if lacking := _lacking(folder):
            raise UsageError(f"{name} is not a whole model: it lacks {lacking}")
        files = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(folder.iterdir())]
        return Checkpoint(name, folder, cache_key(str(folder.resolve()), files))
    try:
        folder = _fetched(name, PINNED.get(name), optional)
    except UsageError:
        if name not in PINNED or not _may_download.get():
            raise
        # A mirror, or the cache of a machine that is offline, may hold only another commit.
        folder = _fetched(name, None, optional)
        log.warning("Using commit %.8s of %s: the usual one cannot be had", folder.name, name)
    return Checkpoint(name, folder, revision=folder.name)


@contextmanager
def without_downloads() -> Iterator[None]:
    """In this thread, a checkpoint that is not on disk is an error."""
    before = _may_download.set(False)
    try:
        yield
    finally:
        _may_download.reset(before)


def _lacking(folder: Path) -> str | None:
    """Other programs fill the same cache, and take only the files that they need."""
    config = _read_json(folder / "config.json")
    if not (config and _weight_files(folder)):
        return "config.json or the weights"
    reads_text = {"vocab_size", "text_config", "decoder"} & set(config)
    if reads_text and not any(any(folder.glob(pattern)) for pattern in _VOCABULARIES):
        return "its tokenizer's files"
    return None


def _weight_files(folder: Path) -> list[Path]:
    """None unless all are there."""
    for pattern in _WEIGHTS:
        whole = pattern.replace("*", "")
        shards = _read_json(folder / f"{whole}.index.json").get("weight_map", {}).values()
        for files in ([folder / shard for shard in sorted(set(shards))], [folder / whole]):
            if files and all(file.exists() for file in files):
                return files
    return []


def _fetched(name: str, revision: str | None, optional: Sequence[str]) -> Path:
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        config, *others = (
            try_to_load_from_cache(name, file, revision=revision)
            for file in ("config.json", *optional)
        )
    except ValueError as error:
        raise UsageError(f"{name!r} is neither a model folder nor a Hugging Face id") from error
    if isinstance(config, str) and None not in others and not _lacking(Path(config).parent):
        return Path(config).parent
    if not _may_download.get():
        raise UsageError(f"{name} has not been downloaded")
    try:
        return _download(name, revision, optional)
    except UsageError:
        raise
    except errors.GatedRepoError as error:
        raise UsageError(
            f"{name} is gated: accept its terms at https://huggingface.co/{name}, "
            "and log in with `hf auth login`"
        ) from error
    except Exception as error:  # the hub client's failures share no base class
        held = "only a part of it is on disk" if isinstance(config, str) else "it is not a folder"
        raise UsageError(
            f"no model {name!r}: {held}, and Hugging Face did not give it ({first_line(error)})"
        ) from error


def _download(name: str, revision: str | None, optional: Sequence[str]) -> Path:
    import huggingface_hub as hub

    files = hub.list_repo_files(name, revision=revision)
    small = [f for f in files if f.endswith(_SMALL_FILES) and not f.startswith("onnx/")]
    formats = [[f for f in files if "/" not in f and Path(f).match(p)] for p in _WEIGHTS]
    weights = next(filter(None, formats), [])
    if not weights or "config.json" not in files:
        raise UsageError(f"{name} has no config.json and weights in the transformers format")
    if absent := [f for f in weights if not hub.try_to_load_from_cache(name, f, revision=revision)]:
        urls = [hub.hf_hub_url(name, file, revision=revision) for file in absent]
        size = sum(hub.get_hf_file_metadata(url).size or 0 for url in urls)
        log.info("Downloading %s (%.2f GB), once", name, size / 1e9)
    # The weights come last: their presence is what marks a download as finished.
    with working(f"downloading {name}"):
        for file in small + weights:
            path = hub.hf_hub_download(name, file, revision=revision)
    folder = Path(path).parent
    for file in set(optional) - set(files):  # the cache's own record that there is no such file
        marks = folder.parents[1] / ".no_exist" / folder.name
        marks.mkdir(parents=True, exist_ok=True)
        (marks / file).touch()
    return folder
