import io
import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageDraw, ImageEnhance

from wordsight.errors import RowError
from wordsight.files.images import (
    content_hash,
    decode,
    decoding,
    identify,
    identity,
    pixels,
    sightings,
)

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


def scene(size=(96, 64)):
    ramp = Image.linear_gradient("L")
    return Image.merge("RGB", [ramp, ramp.rotate(90), Image.radial_gradient("L")]).resize(size)


def difference(image, other):
    return np.abs(np.asarray(image, int) - np.asarray(other.convert("RGB"), int)).mean()


def is_blank(source):
    (sighting,) = sightings([identify(source)]).values()
    return sighting.is_blank


def png_chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + png_chunk(header) + struct.pack(">I", 0) + b"IDAT"


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_comes_out_upright(orientation, kind):
    upright = Image.new("RGB", (96, 64))
    upright.paste("white", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = upright if orientation == 1 else upright.transpose(STORED[orientation])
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
    assert identify(data).warnings == ("Only one of the image's 3 frames or pages was seen.",)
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
    monkeypatch.setattr(identity, "_COARSEST_FILE_CLOCK_NS", -(10**9))
    monkeypatch.setattr(identity, "_file_hash", lambda path: reads.append(path) or "hash")
    (tmp_path / "a.jpg").touch()
    assert content_hash(tmp_path / "a.jpg") == content_hash(tmp_path / "a.jpg")
    assert len(reads) == 1


def test_the_callers_image_is_not_shrunk():
    image = Image.open(io.BytesIO(saved(Image.new("RGB", (512, 512)), "JPEG")))
    decode(image, 32)
    assert image.size == (512, 512)


@pytest.mark.parametrize(
    ("kind", "black", "white", "no_data"),
    [
        ("<u2", 7000, 8200, 0),
        ("<u2", 0, 1023, 65535),
        ("f4", 200, 900, -9999),
        ("f4", 0, 0.01, -3.4e38),
        ("f4", -40, 30, np.inf),
        ("i4", -100, 3000, -32768),
    ],
)
def test_a_narrow_band_of_a_deep_image_is_stretched(kind, black, white, no_data):
    grey = Image.linear_gradient("L")
    values = black + np.asarray(grey) / 255 * (white - black)
    values[:, :100] = no_data
    image = decode(saved(Image.fromarray(values.astype(kind)), "TIFF"), 256)
    right = (100, 0, 256, 256)
    assert difference(image.crop(right), grey.crop(right)) < 2


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_colour_that_fills_only_some_of_its_16_bits(bits):
    values = (np.asarray(scene(), int) << (bits - 8)).astype(">u2")
    lines = zlib.compress(b"".join(b"\0" + line.tobytes() for line in values))
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 96, 64, 16, 2, 0, 0, 0), b"IDAT" + lines, b"IEND"]
    png = b"\x89PNG\r\n\x1a\n" + b"".join(map(png_chunk, chunks))
    assert difference(decode(png, 64), scene()) < 3


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_an_animation_that_fades_in_is_seen_once_it_has(kind):
    first, *rest = (ImageEnhance.Brightness(scene()).enhance(n / 4) for n in range(5))
    data = saved(first, kind, save_all=True, append_images=rest)
    assert difference(decode(data, 64), scene()) < 10
    assert [each.frame for each in sightings([identify(data)]).values()] == [4]


def test_a_blank_cover_is_passed_over_and_a_sparse_page_is_not():
    cover, sparse = Image.new("RGB", (600, 800), "white"), Image.new("RGB", (600, 800), "white")
    ImageDraw.Draw(sparse).text((50, 50), "Total 5", fill="black")
    data = saved(cover, "TIFF", save_all=True, append_images=[sparse, scene()])
    assert difference(decode(data, 600), sparse) == 0
    assert not is_blank(data)


def test_blank_images_are_known():
    noise = np.random.default_rng(0).normal(0, 3, (480, 640, 3))
    covered_lens, empty_page, sea = (
        saved(Image.fromarray((level + noise).clip(0, 255).astype("u1")), "JPEG", quality=95)
        for level in (4, 248, np.linspace(60, 68, 640)[:, None])
    )
    flat = [Image.new("RGB", (70, 50), colour) for colour in ("black", "white", "teal")]
    unseen = saved(Image.merge("RGBA", [*scene().split(), Image.new("L", (96, 64))]), "PNG")
    blank = [covered_lens, empty_page, unseen, *flat, *(saved(each, "JPEG") for each in flat)]
    assert all(map(is_blank, blank))
    assert not any(map(is_blank, [sea, scene(), ImageEnhance.Brightness(scene()).enhance(0.07)]))
    assert identify(Image.new("RGB", (1, 1))).warnings == ("The image is only 1 by 1 pixels.",)


def test_a_photo_is_decoded_once_and_a_repeat_decodes_nothing(monkeypatch):
    reads, read = [], decoding.read_pixels
    monkeypatch.setattr(decoding, "read_pixels", lambda *given: reads.append(1) or read(*given))
    photos = [saved(each, "JPEG") for each in (scene(), Image.new("RGB", (64, 64)))]
    for photo in photos:
        decode(identify(photo).source, 224)
    assert list(map(is_blank, photos)) == [False, True]
    decoding._recent.clear()
    assert list(map(is_blank, photos)) == [False, True]
    assert len(reads) == 2


@pytest.mark.filterwarnings("error")
def test_odd_metadata_does_not_hide_the_image():
    turned = struct.pack(">HHIHH", 0x0112, 3, 1, 6, 0)
    software_as_a_fraction = struct.pack(">HHII", 0x0131, 5, 1, 38)
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + turned + software_as_a_fraction + bytes(4)
    for data in (
        saved(scene().transpose(STORED[6]), "JPEG", exif=exif + struct.pack(">II", 1, 2)),
        saved(scene(), "WEBP", exif=b"not EXIF at all"),
        saved(scene(), "PNG", icc_profile=bytes(3 * 2**20)),
    ):
        assert difference(decode(identify(data).source, 64), scene()) < 4


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_more(options):
    whole = saved(Image.effect_noise((64, 64), 60).convert("RGB"), "JPEG", **options)
    assert difference(decode(whole[:-2], 8), decode(whole, 8)) == 0
    for end in range(len(whole) // 2, len(whole) // 2 + 200):
        with pytest.raises(RowError, match="runcated"):
            decode(whole[:end], 8)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "1", "I;16"])
def test_large_images_take_turns_and_are_reduced_first(mode, monkeypatch):
    monkeypatch.setattr(pixels, "_LARGE_PIXELS", 10_000)
    monkeypatch.setattr(pixels, "_PICKED_PIXELS", 10_000)
    data = saved(Image.new(mode, (400, 400)), "PNG")
    with ThreadPoolExecutor(1) as threads:
        with pixels._one_large_image:
            waiting = threads.submit(decode, data, 50)
            assert not wait([waiting], timeout=0.05).done
        assert waiting.result().size == (100, 100)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"restart_marker_blocks": 3}])
def test_a_progressive_jpeg_loses_nothing_by_its_short_cut(mode, options):
    noise = np.random.default_rng(0).integers(0, 256, (203, 301, 3), dtype="u1")
    data = saved(Image.fromarray(noise).convert(mode), "JPEG", progressive=True, **options)
    whole = Image.open(io.BytesIO(data))
    whole.draft("RGB", (20, 20))
    assert difference(decode(data, 20), whole) == 0


def test_a_tiffs_smaller_copy_is_not_a_page():
    overview = scene((48, 32))
    overview.encoderinfo = {"tiffinfo": {254: 1}}
    data = saved(scene(), "TIFF", save_all=True, append_images=[overview])
    assert Image.open(io.BytesIO(data)).n_frames == 2
    assert (identify(data).warnings, difference(decode(data, 64), scene())) == ((), 0)
