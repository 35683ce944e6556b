"""What is particular to JPEG: decoding it small, and a file that lacks its end marker."""

import hashlib
import io
import re
from pathlib import Path

from PIL.JpegImagePlugin import JpegImageFile

from wordsight.files.images.opening import opened

_END = b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")  # any but those that stand within a scan
# A decoder that has lost its place takes up again at a restart marker, so each one has its filler.
_FILLER = b"".join(bytes([*range(85, 149), 0xFF, 0xD0 + n]) for n in range(8))
_BLOCK_BYTES = 1 << 22  # each block read means waiting for the interpreter's lock again


def draft(image: JpegImageFile, side: int) -> int:
    """Have it decode at a half, a quarter or an eighth of its size, where that leaves `side`.

    Returns how many pixels the decoder will hold.
    """
    full = image.width * image.height
    is_an_eighth = min(image.size) >= 8 * side
    image.draft("RGB", (side, side))
    image.decodermaxblock = _BLOCK_BYTES
    if not image.info.get("progressive"):
        return image.width * image.height
    if is_an_eighth and image.fp:
        first_scan = image.fp.tell()
        image.fp.seek(0)
        image.fp = io.BytesIO(_without_fine_scans(image.fp.read(), first_scan, image.layer[0][0]))
    return full


def _without_fine_scans(content: bytes, start: int, brightness: int) -> bytes:
    """At an eighth, a pixel's brightness is its block's mean, so most of the file is not needed.

    Each scan of the other coefficients keeps its header (ITU-T T.81, B.2.3) and loses its data.
    """
    header = b"\xff\xda\x00\x08\x01" + re.escape(bytes([brightness])) + rb".[^\x00].."
    kept, done = [], 0
    for scan in re.compile(header, re.DOTALL).finditer(content, start):
        if end := _MARKER.search(content, scan.end()):
            kept.append(content[done : scan.end()])
            done = end.start()
    return b"".join([*kept, content[done:]])


def with_end_marker(source: Path | bytes) -> bytes | None:
    """None if more than that is missing: whatever follows a whole image changes no pixel."""
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        content = file.read()
    if not content.startswith(b"\xff\xd8"):
        return None
    digests = set()
    for filler in (b"", _FILLER):
        with opened(content + filler + _END) as image:
            digests.add(hashlib.sha256(image.tobytes()).digest())
    return content + _END if len(digests) == 1 else None
