import io
import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from wordsight.errors import RowError
from wordsight.files import images
from wordsight.files.images import content_hash, decode, identify

TURNS = Image.Transpose
# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    1: None,
    2: TURNS.FLIP_LEFT_RIGHT,
    3: TURNS.ROTATE_180,
    4: TURNS.FLIP_TOP_BOTTOM,
    5: TURNS.TRANSPOSE,
    6: TURNS.ROTATE_90,
    7: TURNS.TRANSVERSE,
    8: TURNS.ROTATE_270,
}


def saved(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":  # the run-time library only reads it
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    return b"\x89PNG\r\n\x1a\n" + chunk + struct.pack(">I", 0) + b"IDAT"


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(orientation, kind):
    scene = Image.new("RGB", (96, 64))
    scene.paste("white", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = scene if orientation == 1 else scene.transpose(STORED[orientation])
    image = decode(saved(stored, kind, exif=exif.tobytes()), 512)
    assert image.size == (96, 64)
    assert image.getpixel((8, 8))[0] > 200


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("levels", [[0], [255], [0, 255]])
def test_marks_on_transparency_stay_visible(mode, levels):
    image = Image.new("RGBA", (8, 8), (levels[0],) * 3 + (0,))
    for x, level in enumerate(levels):
        image.putpixel((x, 0), (level, level, level, 255))
    flat = decode(saved(image.convert(mode), "PNG"), 8)
    for x in range(len(levels)):
        assert abs(flat.getpixel((x, 0))[0] - flat.getpixel((7, 7))[0]) > 100


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([32768, 32768], "<u2", [128, 128]),
        ([0, 32768, 65535], ">u2", [0, 128, 255]),
        ([0, 2048, 4095], "<u2", [0, 128, 255]),
        ([0, 128, 255], "i4", [0, 128, 255]),
        ([0, 2**29, 2**30], "i4", [0, 128, 255]),
        ([0, 0.5, 1, np.nan], "f4", [0, 128, 255, 0]),
        ([-1, 0, 1], "f4", [0, 128, 255]),
        ([0, 128, 255], "f4", [0, 128, 255]),
    ],
)
def test_deep_images_keep_their_tones(values, kind, expected):
    image = decode(saved(Image.fromarray(np.array([values], kind)), "TIFF"), 8)
    assert np.asarray(image)[0, :, 0].tolist() == expected


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), *((k, "RGB") for k in ("WEBP", "AVIF", "HEIF", "TIFF", "PNG", "BMP"))],
)
def test_formats_are_known_by_content_not_name(tmp_path, kind, mode):
    path = tmp_path / "a.JPG"
    path.write_bytes(saved(Image.new("RGB", (64, 64), "red").convert(mode), kind))
    assert decode(path, 64).getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=12)


@pytest.mark.parametrize("kind", ["GIF", "TIFF"])
def test_frames_are_counted_and_the_first_is_seen(kind):
    first, *rest = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue", "lime"))
    data = saved(first, kind, save_all=True, append_images=rest)
    assert identify(data).frames == 3
    assert decode(data, 8).getpixel((0, 0)) == (255, 0, 0)


def test_unreadable_files_name_file_and_cause(tmp_path):
    whole = saved(Image.effect_noise((128, 128), 60), "JPEG")
    (tmp_path / "half.jpg").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty.jpg").touch()
    os.mkfifo(tmp_path / "pipe.jpg")
    causes = {"half": "truncated", "empty": "empty", "gone": "No such file", "pipe": "not a file"}
    for name, cause in causes.items():
        with pytest.raises(RowError, match=f"{name}.jpg: .*{cause}"):
            decode(identify(tmp_path / f"{name}.jpg").source, 64)


def test_a_large_jpeg_is_decoded_small():
    assert decode(saved(Image.new("L", (4096, 4096)), "JPEG"), 512).size == (512, 512)


@pytest.mark.filterwarnings("error", "ignore:.* exceeds limit of 200000000")
def test_the_pixel_limit_is_ours_and_the_hosts_is_kept():
    hosts = Image.MAX_IMAGE_PIXELS
    with ThreadPoolExecutor(4) as threads:
        pictures = list(threads.map(identify, [png_header(16320, 12240)] * 40))
    assert len(set(pictures)) == 1
    for side in (14200, 60000):
        with pytest.raises(RowError, match="200 megapixels"):
            identify(png_header(side, side))
    assert hosts == Image.MAX_IMAGE_PIXELS


def test_a_file_replaced_in_place_gets_a_new_hash(tmp_path):
    path = tmp_path / "1.jpg"
    path.write_bytes(b"one")
    before, status = content_hash(path), path.stat()
    path.write_bytes(b"two")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert content_hash(path) != before


def test_a_settled_file_is_read_once(tmp_path, monkeypatch):
    reads = []
    monkeypatch.setattr(images, "_COARSEST_FILE_CLOCK_NS", -(10**9))
    monkeypatch.setattr(images, "_file_hash", lambda path: reads.append(path) or "hash")
    (tmp_path / "a.jpg").touch()
    assert content_hash(tmp_path / "a.jpg") == content_hash(tmp_path / "a.jpg")
    assert len(reads) == 1


def test_the_callers_image_is_not_shrunk():
    image = Image.open(io.BytesIO(saved(Image.new("RGB", (512, 512)), "JPEG")))
    decode(image, 32)
    assert image.size == (512, 512)
