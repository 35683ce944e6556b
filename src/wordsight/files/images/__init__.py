"""Images as the models should see them: upright, opaque, 8-bit and no larger than needed."""

from wordsight.files.images.decoding import Sighting, decode, sightings
from wordsight.files.images.identity import Picture, content_hash, file_stamp, identify
from wordsight.files.images.pixels import PREPROCESSING_VERSION

__all__ = [
    "PREPROCESSING_VERSION",
    "Picture",
    "Sighting",
    "content_hash",
    "decode",
    "file_stamp",
    "identify",
    "sightings",
]
