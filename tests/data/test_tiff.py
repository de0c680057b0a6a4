from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from bovw.data.decode import UnreadableImageError, read_image, upright_pixels
from bovw.data.pixels import to_eight_bit
from tests.helpers import texture

RGB = np.dstack([texture(0), texture(1), texture(2)])
GREY, ALPHA = texture(3), texture(4)
DEPTHS = {"u1": 1, "u2": 257, "f4": 1 / 255}


def written(samples, dtype="u1", planar=False, **tags):
    """Write 8-bit levels at another depth, and read them back."""
    stored = (samples.astype(float) * DEPTHS[dtype]).astype(dtype)
    if stored.ndim == 3:
        tags["planarconfig"] = "separate" if planar else "contig"
        stored = np.moveaxis(stored, 2, 0) if planar else stored
    tifffile.imwrite("a.tif", stored, **tags)
    return read_image("a.tif", colour=True)


def assert_shows(found, expected, tolerance=0):
    np.testing.assert_allclose(found, to_eight_bit(expected, True).astype(int), atol=tolerance)


@pytest.mark.parametrize("dtype", DEPTHS)
@pytest.mark.parametrize("planar", [False, True])
class TestTags:
    @pytest.mark.parametrize(
        "storage",
        [
            {},
            {"compression": "lzw", "predictor": True},
            {"compression": "zstd", "tile": (32, 32)},
            {"bigtiff": True, "byteorder": ">"},
        ],
    )
    def test_storage(self, dtype, planar, storage):
        assert_shows(written(RGB, dtype, planar, photometric="rgb", **storage), RGB)

    def test_white_at_zero(self, dtype, planar):
        samples = np.dstack([255 - GREY, ALPHA])
        found = written(samples, dtype, planar, photometric="miniswhite", extrasamples=[2])
        assert_shows(found, np.dstack([GREY, ALPHA]))

    def test_cmyk(self, dtype, planar):
        inks = np.dstack([RGB, GREY])
        expected = Image.frombytes("CMYK", GREY.shape[::-1], inks.tobytes()).convert("RGB")
        assert_shows(written(inks, dtype, planar, photometric="separated"), np.asarray(expected))

    def test_other_bands_are_not_alpha(self, dtype, planar):
        samples = np.dstack([RGB, GREY, ALPHA])
        assert_shows(written(samples, dtype, planar, photometric="rgb", extrasamples=[0, 0]), RGB)
        found = written(samples, dtype, planar, photometric="rgb", extrasamples=[0, 2])
        assert_shows(found, np.dstack([RGB, ALPHA]))
        assert_shows(written(samples, dtype, planar, photometric="minisblack"), RGB[..., 0])

    def test_associated_alpha(self, dtype, planar):
        samples = np.dstack([RGB * (ALPHA[..., None] / 255), ALPHA])
        found = written(samples, dtype, planar, photometric="rgb", extrasamples=[1])
        assert_shows(found, np.dstack([RGB, ALPHA]), 2)

    def test_orientation(self, dtype, planar):
        tags = [(274, "H", 1, 6)]
        assert_shows(written(np.rot90(RGB), dtype, planar, photometric="rgb", extratags=tags), RGB)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [(mode, "tiff_lzw") for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "LAB")]
    + [(mode, "jpeg") for mode in ("L", "RGB", "YCbCr", "CMYK")]
    + [("1", "group4"), ("1", "group3"), ("RGB", "packbits")],
)
def test_eight_bits_agree_with_pillow(mode, compression):
    picture = Image.fromarray(np.dstack([RGB, ALPHA]) if mode in ("LA", "RGBA") else RGB)
    picture.convert(mode).save("a.tif", compression=compression)
    with Image.open("a.tif") as image:
        assert_shows(read_image("a.tif", colour=True), upright_pixels(image))


@pytest.mark.parametrize("scale", [1, 257])
def test_a_deep_palette(scale):
    palette = np.random.default_rng(0).integers(0, 256, (3, 65536), np.uint16)
    found = written(GREY, "u2", photometric="palette", colormap=palette * scale)
    assert_shows(found, palette.T[GREY.astype(int) * 257].astype(np.uint8))


def test_the_first_page_that_is_no_thumbnail():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(GREY[::8, ::8], subfiletype=1)
        file.write(GREY)
        file.write(ALPHA)
    assert_shows(read_image("a.tif", colour=True), GREY)


def test_a_declared_no_data_value_is_missing():
    pixels = GREY.astype(np.uint16)
    pixels[:30] = 300
    tifffile.imwrite("a.tif", pixels, extratags=[(42113, "s", 0, "300")])
    assert_shows(read_image("a.tif", colour=True)[30:], GREY[30:])


def test_another_colour_model_is_named():
    with pytest.raises(UnreadableImageError, match=r"a\.tif: .*16-bit CIELAB"):
        written(RGB, "u2", photometric="cielab")


def test_a_last_strip_that_is_counted_as_whole_is_no_cut():
    written(GREY, rowsperstrip=24)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages[0].tags["StripByteCounts"].overwrite([24 * GREY.shape[1]] * 3)
    assert_shows(read_image("a.tif", colour=True), GREY)


def test_a_cut_file_of_one_bit_is_named():
    Image.fromarray(GREY).convert("1").save("a.tif")
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-20])
    with pytest.raises(UnreadableImageError, match="cut short"):
        read_image("a.tif")


@pytest.mark.parametrize("layout", [{"rowsperstrip": 16}, {"tile": (32, 32)}])
@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "jpeg"])
def test_a_cut_file_is_named(compression, layout):
    written(GREY, compression=compression, **layout)
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-200])
    with pytest.raises(UnreadableImageError, match="cut short"):
        read_image("a.tif")
