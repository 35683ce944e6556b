"""Objects, by any transformers detector."""

from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoConfig, AutoModelForObjectDetection

from wordsight.models.findings import Finding
from wordsight.models.hub import Checkpoint
from wordsight.models.pytorch.pretrained import image_processor, load, load_trained, proportioned

_LOWEST_SCORE = 0.5
_RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


class Detector:
    def __init__(self, checkpoint: Checkpoint, device: str, precision: str) -> None:
        self._autocast = torch.autocast(
            device.partition(":")[0], torch.bfloat16, precision == "bf16"
        )
        self._processor = image_processor(checkpoint)
        options = _without_timm(checkpoint)
        model = load_trained(AutoModelForObjectDetection, checkpoint, **options)
        self._model = model.to(device, memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(self, image: Image) -> list[Finding]:
        inputs = self._processor(images=proportioned(image), return_tensors="pt")
        with self._autocast:
            output = self._model(**inputs.to(self._model.device))
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        (found,) = self._processor.post_process_object_detection(output, _LOWEST_SCORE)
        names = self._model.config.id2label
        columns = (found[name].tolist() for name in ("labels", "scores", "boxes"))
        return [Finding(names[n], score, box) for n, score, box in zip(*columns, strict=True)]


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
