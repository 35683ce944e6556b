"""Objects, by any transformers detector."""

import warnings
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoConfig, AutoModelForObjectDetection

from wordsight.models.detectors.findings import LOWEST_SCORE, Finding, proportioned
from wordsight.models.hub import Checkpoint
from wordsight.models.pytorch.pretrained import image_processor, load, load_trained

_RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


class Detector:
    def __init__(self, checkpoint: Checkpoint, device: str, precision: str) -> None:
        self._autocast = torch.autocast(
            device.partition(":")[0], torch.bfloat16, precision == "bf16"
        )
        self._processor = image_processor(checkpoint)
        self._model = _load(checkpoint).to(device, memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(self, image: Image) -> list[Finding]:
        inputs = self._processor(images=proportioned(image), return_tensors="pt")
        with self._autocast:
            output = self._model(**inputs.to(self._model.device))
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        (found,) = self._processor.post_process_object_detection(output, LOWEST_SCORE)
        names = self._model.config.id2label
        columns = (found[name].tolist() for name in ("labels", "scores", "boxes"))
        return [Finding(names[n], score, box) for n, score, box in zip(*columns, strict=True)]


class _WholeDetr(torch.nn.Module):
    """From one image's bytes to each query's score, label and corners."""

    def __init__(self, model: Any, processor: Any) -> None:
        super().__init__()
        self.model = model
        self.mean = 255 * torch.tensor(processor.image_mean)
        self.deviation = 255 * torch.tensor(processor.image_std)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
        x = (pixels.float() - self.mean) / self.deviation
        output = self.model(pixel_values=x.permute(2, 0, 1)[None])
        scores, labels = output.logits[0].softmax(-1)[:, :-1].max(-1)  # the last is "no object"
        centre, size = output.pred_boxes[0].chunk(2, dim=-1)
        return scores, labels, torch.cat([centre - size / 2, centre + size / 2], dim=-1)


def traced_detr(checkpoint: Checkpoint) -> tuple[Any, tuple[int, int]]:
    """The network as TorchScript, and the limits of an image's shorter and longer side."""
    processor = image_processor(checkpoint)
    whole = _WholeDetr(_load(checkpoint), processor).eval()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        traced = torch.jit.trace(
            whole, torch.zeros(320, 416, 3, dtype=torch.uint8), check_trace=False
        )
    return traced, (processor.size["shortest_edge"], processor.size["longest_edge"])


def _load(checkpoint: Checkpoint) -> Any:
    return load_trained(AutoModelForObjectDetection, checkpoint, **_without_timm(checkpoint))


def _without_timm(checkpoint: Checkpoint) -> dict[str, Any]:
    """Options that load DETR's timm backbone into the same network as transformers writes it."""
    given = checkpoint.config
    depths = _RESNET_DEPTHS.get(given.get("backbone", ""))
    if not depths or given.get("dilation") or given.get("backbone_config"):
        return {}
    config = load(AutoConfig, checkpoint)
    stages = ["stage1", "stage2", "stage3", "stage4"]
    config.backbone_config = AutoConfig.for_model("resnet", depths=depths, out_features=stages)
    return {"config": config, "key_mapping": _renamings()}


def _renamings() -> dict[str, str]:
    renamings = {}
    for old, new in (("conv", "convolution"), ("bn", "normalization")):
        renamings[rf"\.model\.{old}1\."] = f".model.embedder.embedder.{new}."
        for stage in range(4):
            before = rf"\.layer{stage + 1}\.(\d+)\."
            after = rf".encoder.stages.{stage}.layers.\1."
            renamings[rf"{before}downsample\.{int(old == 'bn')}\."] = f"{after}shortcut.{new}."
            for n in range(3):
                renamings[rf"{before}{old}{n + 1}\."] = f"{after}layer.{n}.{new}."
    return renamings
