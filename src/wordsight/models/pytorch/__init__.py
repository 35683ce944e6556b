"""The general path: any transformers model, on a CPU or a GPU."""

from wordsight.models.extras import need_pytorch

need_pytorch("this model or method")
