"""An image as it leaves the machine: upright, bounded in size, and nothing but its pixels."""

import base64
import io
import threading
from functools import lru_cache

from wordsight.files.images import Picture, decode

LONGEST_SIDE = 1536  # enough to read a receipt
QUALITY = 90
PICTURE_TOKENS = 1500  # a guess: models differ widely

_decoders = threading.Semaphore(2)  # a large image takes far more memory than its request


@lru_cache(maxsize=16)  # the questions about one image are neighbours
def data_url(picture: Picture) -> str:
    with _decoders:
        image = decode(picture.source, LONGEST_SIDE).copy()
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        image.info.clear()  # Pillow would write the original's comment
        file = io.BytesIO()
        image.save(file, "JPEG", quality=QUALITY)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
