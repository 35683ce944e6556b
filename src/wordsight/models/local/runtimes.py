"""Choose the runtime, device and precision for a checkpoint on this machine."""

import logging
import platform
import shutil
import sys
from functools import cache
from typing import Protocol

from wordsight.errors import UsageError, install_command
from wordsight.models.extras import has_pytorch, need_pytorch
from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import ImageEncoder, Network, TextEncoder, TextTower
from wordsight.models.openvino.architectures import Job, is_tuned
from wordsight.models.openvino.runtime import OpenVinoRuntime
from wordsight.settings import Settings

log = logging.getLogger(__name__)


class Runtime(Protocol):
    """Building one loads nothing: a cached run needs only its name and precision."""

    @property
    def name(self) -> str: ...

    @property
    def precision(self) -> str: ...

    def network(self) -> Network: ...

    def image_encoder(self, glance: bool = False) -> ImageEncoder: ...

    def text_encoder(self) -> TextEncoder: ...

    def image_tower(self) -> ImageEncoder: ...

    def text_tower(self) -> TextTower: ...


def choose_runtime(checkpoint: Checkpoint, settings: Settings, job: Job) -> Runtime:
    if job == "embeds":  # such models are small, and near ties decide which examples are shown
        settings = settings.model_copy(update={"precision": "fp32"})
    device = choose_device(settings.device)
    if device == "cpu" and settings.precision != "bf16" and is_tuned(checkpoint, job):
        return OpenVinoRuntime(checkpoint, "fp32" if settings.precision == "fp32" else "int8")
    in_bf16 = " in bf16" if settings.precision == "bf16" else ""
    need_pytorch(checkpoint.name + in_bf16)
    from wordsight.models.pytorch.runtime import PyTorchRuntime

    return PyTorchRuntime(checkpoint, device, pytorch_precision(checkpoint, device, settings))


def pytorch_precision(checkpoint: Checkpoint, device: str, settings: Settings) -> str:
    """Never fp16, in which T5 overflows."""
    if settings.precision == "int8":
        raise UsageError(f"{checkpoint.name} cannot run in int8 on {device}: use bf16 or fp32")
    if settings.precision != "auto":
        return settings.precision
    if device == "cpu":
        from wordsight.models.openvino.compiled import cpu_has_bf16

        return "bf16" if cpu_has_bf16() else "fp32"
    import torch

    native = device != "mps" and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bf16" if native else "fp32"


@cache
def choose_device(wanted: str) -> str:
    # Importing torch takes a second or more, so it is asked only where there may be a GPU.
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    if wanted == "cpu" or (wanted == "auto" and not (apple_silicon or shutil.which("nvidia-smi"))):
        return "cpu"
    if wanted == "auto" and not has_pytorch():
        log.info("Running on the CPU. To use this machine's GPU, run %s", install_command("torch"))
        return "cpu"
    need_pytorch(f"the device {wanted}")
    import torch

    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    present = ["cuda"] * bool(gpus) + ["mps"] * torch.backends.mps.is_available() + ["cpu", *gpus]
    if wanted != "auto" and wanted not in present:
        raise UsageError(f"there is no device {wanted}; this machine has: {', '.join(present)}")
    return present[0] if wanted == "auto" else wanted
