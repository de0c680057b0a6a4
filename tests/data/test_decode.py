import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, features

from bovw.data.decode import UnreadableImageError, read_image, read_size
from tests.helpers import texture

RGB = np.dstack([texture(0), texture(1), texture(2)])
PICTURE = Image.fromarray(RGB)
GREY = np.asarray(PICTURE.convert("L"))
FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM", "GIF"]
AVIF = ["AVIF"] if "avif" in features.get_supported_modules() else []
SIDEWAYS = Image.Exif()
SIDEWAYS[274] = 6


def assert_close(found, expected, tolerance=3):
    assert (found.shape, found.dtype) == (expected.shape, np.uint8)
    assert np.abs(found.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, mode) for kind in FORMATS for mode in ("RGB", "L")]
    + [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "P"), ("TIFF", "P"), ("BMP", "P")]
    + [("PNG", "RGBA"), ("TIFF", "LA")],
)
def test_formats_under_any_name(tmp_path, kind, mode):
    path = tmp_path / "фото 写真.JPG"
    converted = PICTURE.quantize() if mode == "P" else PICTURE.convert(mode)
    converted.save(path, kind, **({"quality": 95} if kind in ("JPEG", "WEBP") else {}))
    shown = converted.convert("RGB") if mode == "P" else PICTURE
    assert_close(read_image(path), np.asarray(shown.convert("L")), 4)
    if "L" not in mode:
        assert_close(read_image(path, colour=True), np.asarray(shown), 8)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", *AVIF])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation(tmp_path, kind, orientation):
    tagged = PICTURE.copy()
    tagged.getexif()[274] = orientation
    tagged.save(tmp_path / "turned", kind, exif=tagged.getexif())
    upright = np.asarray(ImageOps.exif_transpose(tagged).convert("L"))
    assert_close(read_image(tmp_path / "turned"), upright, 4)
    assert read_size(tmp_path / "turned") == upright.shape[::-1]


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    ("suffix", "dtype", "top"),
    [(suffix, np.uint16, top) for suffix in ("png", "tif", "pnm") for top in (65535, 4095, 255)]
    + [("tif", np.float32, 1), ("tif", np.float32, 255), ("tif", np.float64, 1)],
)
def test_deep_pictures(tmp_path, colour, suffix, dtype, top):
    expected, path = RGB if colour else GREY, tmp_path / f"deep.{suffix}"
    pixels = (expected * (top / 255)).astype(dtype)
    if suffix == "tif":
        tifffile.imwrite(path, pixels, photometric="rgb" if colour else "minisblack")
    else:
        cv2.imwrite(str(path), pixels[..., ::-1] if colour else pixels)
    assert_close(read_image(path, colour), expected, 1)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("ink", [0, 255])
def test_ink_on_a_transparent_background_stays_visible(tmp_path, kind, ink):
    Image.fromarray(np.dstack([np.full_like(RGB, ink), GREY])).save(tmp_path / "ink", kind)
    assert_close(read_image(tmp_path / "ink"), GREY if ink else 255 - GREY)


@pytest.mark.parametrize("kind", FORMATS + AVIF)
@pytest.mark.parametrize("share", [0, 0.002, 0.05, 0.6, 0.95])
def test_a_cut_file_is_named(tmp_path, kind, share):
    whole = io.BytesIO()
    PICTURE.save(whole, kind)
    (tmp_path / "cut.jpg").write_bytes(whole.getvalue()[: int(whole.tell() * share)])
    with pytest.raises(UnreadableImageError, match=r"cut\.jpg: .*(empty|damaged)"):
        read_image(tmp_path / "cut.jpg")


def test_heic_is_named(tmp_path):
    (tmp_path / "phone.jpg").write_bytes(b"\0\0\0\x18ftypheic" + bytes(100))
    with pytest.raises(UnreadableImageError, match="HEIC"):
        read_image(tmp_path / "phone.jpg")


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 0, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(UnreadableImageError, match="300 megapixels"):
        read_image(tmp_path / "huge.png")


def test_a_200_megapixel_photo_is_decoded_at_reduced_size(tmp_path):
    cv2.imwrite(str(tmp_path / "big.jpg"), np.zeros((12240, 16320), np.uint8))
    assert read_image(tmp_path / "big.jpg", min_side=400).shape == (1530, 2040)
    assert read_size(tmp_path / "big.jpg") == (16320, 12240)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "options"),
    [(kind, {}) for kind in FORMATS + AVIF]
    + [(kind, {"exif": SIDEWAYS}) for kind in ["JPEG", "TIFF", "WEBP", *AVIF]]
    + [("WEBP", {"lossless": True}), ("GIF", {"disposal": 2})],
)
def test_pillows_limit_on_pixels_is_not_ours(tmp_path, monkeypatch, kind, options):
    PICTURE.save(tmp_path / "big", kind, **options)
    expected = read_image(tmp_path / "big", colour=True)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert_close(read_image(tmp_path / "big", colour=True), expected, 1)
    assert read_size(tmp_path / "big") == expected.shape[1::-1]
    assert Image.MAX_IMAGE_PIXELS == 100
