import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw.detection import PartDetector, load_detector, save_detector
from bovw.detection.parts.ffld_file import read_mixture
from bovw.support.archive import ModelFileError
from tests.detection.helpers import random_component

ROOT_FILTER = "1 1 32 0 0 0 0 0 0 0 0 0\n" + "0.5 " * 32
PART = "1 2 32 1 0 0 -0.1 0.01 -0.2 0.02 -0.3 0\n" + " ".join(map(str, range(64)))
MODEL = f"1\n2 -1.5\n{ROOT_FILTER}\n{PART}\n"


def numbers(path):
    return [float(word) for word in Path(path).read_text().split()]


@pytest.mark.parametrize(
    "text",
    [MODEL, "\ufeff" + MODEL.replace("\n", "\r\n"), "\n " + MODEL.replace(" ", "\t").strip()],
)
def test_each_number_means_what_the_format_says(text):
    Path("m.txt").write_bytes(text.encode())
    (component,) = load_detector("m.txt").components
    (part,) = component.parts
    assert (component.bias, component.root.shape, part.anchor) == (-1.5, (1, 1, 32), (1, 0))
    assert part.deformation.tolist() == [-0.1, 0.01, -0.2, 0.02, -0.3, 0]
    assert part.weights[0, 1, 2] == 34


@given(st.integers(0, 1000), st.sampled_from([0, 0.01]))
def test_a_round_trip_loses_nothing(seed, in_scale):
    written = random_component(np.random.default_rng(seed), in_scale=in_scale)
    with tempfile.TemporaryDirectory() as folder:
        save_detector(PartDetector("x", [written]), Path(folder, "m"))
        (read,) = load_detector(Path(folder, "m")).components
    np.testing.assert_equal([read.root, read.bias], [written.root, written.bias])
    np.testing.assert_equal([vars(p) for p in read.parts], [vars(p) for p in written.parts])


@pytest.mark.parametrize("model", ["bicycle_2d", "bicycle_3d"])
def test_published_models_keep_every_number(model, ffld):
    detector = load_detector(ffld / f"{model}.txt")
    save_detector(detector, "copy.txt")
    assert numbers("copy.txt") == numbers(ffld / f"{model}.txt")
    assert f"a {model[-2:].upper()} part model with 6 components" in detector.summary()
    assert detector.components[1].mirrors(detector.components[0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1\n2", "2\n2", "cut short at component 2"),
        ("1\n2", "99999999999\n2", "number of components is 1e.11"),
        ("1\n2", "1\n-2", "number of filters is -2"),
        ("1 2 32", "1 2000000000 32", "number of columns is 2000000000"),
        ("1 2 32", "1.5 2 32", "part 1, the number of rows is 1.5"),
        ("1 1 32", "1 1 48", "48 features"),
        ("-0.1 0.01", "0.1 0.01", "a and c must be negative"),
        ("-0.3 0", "0.3 0.1", "e must be negative"),
        ("32 1 0 0", "32 1 0 1", "anchor's z is 1"),
        ("-1.5", "-1,5", "'-1,5' is not a number"),
        (" 17 ", " nan ", "nan is impossible"),
        (" 17 ", " 1e39 ", "1e39 is impossible"),
        (" 63", " 63 64", "text follows the last"),
    ],
)
def test_a_malformed_model_is_refused_with_the_cause(old, new, message):
    Path("m.txt").write_text(MODEL.replace(old, new, 1))
    with pytest.raises(ModelFileError, match=f"m.txt: .*{message}"):
        load_detector("m.txt")


def test_the_deformation_that_voc_release_gives_a_root_is_dropped():
    Path("m.txt").write_text(MODEL.replace("32 0 0 0 0 0 0 0", "32 0 0 0 -1000 0 -1000 0", 1))
    Path("plain.txt").write_text(MODEL)
    save_detector(load_detector("m.txt"), "copy.txt")
    assert numbers("copy.txt") == numbers("plain.txt")


def test_a_model_cut_before_any_number_is_refused():
    words = MODEL.split()
    for count in range(len(words)):
        Path("m.txt").write_text(" ".join(words[:count]))
        with pytest.raises(ModelFileError, match="cut short"):
            read_mixture(Path("m.txt"))


def test_a_huge_file_is_refused_unread():
    with open("m.txt", "w") as file:
        file.write(MODEL)
        file.truncate(2**27)
    with pytest.raises(ModelFileError, match="limit of 64 MB"):
        load_detector("m.txt")
