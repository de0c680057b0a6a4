import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from bovw.detection import (
    DetectorSettings,
    PartSettings,
    YoloSettings,
    evaluate,
    load_detector,
    read_scenes,
    train_detector,
    train_parts,
)
from bovw.detection.mirroring import find_twins
from bovw.support.errors import InputError
from tests.conftest import real_data
from tests.detection.parts.test_part_training import OPTIONS, QUICK
from tests.helpers import interrupted_at, texture

#: Two wedges that are each other's mirror image, one that faces either way, and a ring.
NAMES = ["port", "starboard", "flag", "ring"]
TWINS = [("port", "starboard")]


def write_wedges(folder, count, seed):
    folder.mkdir()
    (folder / "classes.txt").write_text("\n".join(NAMES))
    rng = np.random.default_rng(seed)
    for number in range(count):
        image, kind = texture(100 * seed + number, 130, 170) // 3 + 110, number % 4
        side = int(rng.integers(66, 84))
        x, y = rng.integers(8, (162 - side, 122 - side)).tolist()
        if kind == 3:
            cv2.circle(image, (x + side // 2, y + side // 2), side // 2 - 3, 20, 6)
        else:
            corners = np.array([[0, 1], [1, 1], [kind, 0]]) * side
            if kind == 2:
                corners = abs(np.array([[0, 0], [0, 1], [1, 0.5]]) - (number // 4 % 2, 0)) * side
            cv2.fillPoly(image, [corners.astype(int) + np.array([x, y])], 20)
        cv2.imwrite(str(folder / f"{number:03}.png"), image)
        box = np.divide([x + side / 2, y + side / 2, side, side], [170, 130] * 2)
        (folder / f"{number:03}.txt").write_text(" ".join(map(str, [kind, *box])))
    return folder


@pytest.fixture(scope="module")
def wedges(tmp_path_factory):
    return write_wedges(tmp_path_factory.mktemp("wedges") / "seen", 32, seed=0)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return read_scenes(write_wedges(tmp_path_factory.mktemp("wedges") / "fresh", 16, seed=1))


@pytest.mark.parametrize(
    ("name", "twins"),
    [
        ("port", TWINS),
        ("starboard,ring", TWINS),
        ("port,starboard", []),
        ("flag", []),
        ("ring", []),
    ],
)
def test_twins_are_found_from_the_pixels(name, twins, wedges):
    data = read_scenes(wedges)
    assert find_twins(data.of_class(name), 2) == find_twins(data.of_classes([name]), 2) == twins


def test_known_twins_need_no_picture_of_the_other(wedges):
    data = replace(read_scenes(wedges), mirror_images={"ring": "hoop"})
    assert find_twins(data.of_class("ring"), 2) == [("hoop", "ring")]


def test_traffic_signs_have_twins_and_their_groups_do_not():
    data = read_scenes(real_data("gtsdb") / "train")
    for signs in (data, replace(data, mirror_images={})):
        twins = find_twins(signs.of_classes(), 2, as_one_class=False)
        assert twins == [("33", "34"), ("36", "37"), ("38", "39")]
        assert find_twins(signs.of_class("mandatory"), 2) == []


def test_no_class_of_voc_has_a_twin(voc):
    scenes = read_scenes(voc / "ImageSets/Main/trainval.txt").of_classes()
    assert find_twins(scenes, 2, as_one_class=False) == []


def test_a_template_mistakes_the_twin_only_when_told_to_mirror(wedges, fresh):
    scenes, twins_found = read_scenes(wedges).of_class("port"), {}
    for mirror in ("auto", "augment"):
        detector = train_detector(scenes, "port", DetectorSettings(rounds=2, mirror=mirror))
        assert evaluate(detector, fresh).counts(-0.3)[0] == 4 or mirror == "augment"
        twins_found[detector.history["mirror"]] = evaluate(detector, fresh, "starboard").counts(
            -0.3
        )[0]
    assert twins_found["none"] == 0 < twins_found["augment"]


def test_the_command_says_what_it_decided(wedges, bovw):
    train = ["detect", "train", wedges, "-r", "m", "--stage", "mean", "--json"]
    done = bovw(*train, "-n", "port", "-z", 0)
    assert "port / starboard are each other's mirror images" in done.err
    assert json.loads(done.out)["mirror"] == "none"
    done = bovw(*train, "-n", "flag")
    assert "Mirrored objects were learned too" in done.err
    assert json.loads(done.out)["mirror"] == "augment"


def test_a_part_model_of_a_twin_has_no_mirrored_components(wedges, fresh, bovw):
    train = ["detect", "train", wedges, "-n", "port", "--method", "dpm", *OPTIONS]
    with interrupted_at("Round 2"):
        scenes = read_scenes(wedges).of_classes(["port"])
        train_parts(scenes, "port", PartSettings(**QUICK), checkpoint="port.txt.checkpoint")
    assert "Resuming" in bovw(*train, "-r", "port.txt").err
    detector = load_detector("port.txt")
    assert len(detector.components) == 1
    assert evaluate(detector, fresh).ap > 0.95
    with pytest.raises(InputError, match="followed by its mirror image"):
        train_parts(scenes, "port", PartSettings(mirror="pair"), start=detector)
    assert len(train_parts(scenes, "port", PartSettings(**QUICK), start=detector).components) == 1


@pytest.mark.parametrize("names", [None, ["port"]])
def test_a_network_sees_no_twin_mirrored(names, wedges):
    pytest.importorskip("torch")
    from bovw.detection.yolo.batches import Batches

    scenes = read_scenes(wedges).of_classes(names)
    twins = find_twins(scenes, 2, as_one_class=False)
    for kind, scene in enumerate(scenes[:4]):
        auto, unmirrored = (
            Batches([scene], NAMES, YoloSettings(size=64, mirror=mirror).checked(), twins)[0][0]
            for mirror in ("auto", "none")
        )
        assert np.array_equal(auto, unmirrored) == (NAMES[kind] in TWINS[0])


def test_a_run_from_before_auto_resumes_mirrored(wedges):
    scenes, settings = read_scenes(wedges).of_class("port"), PartSettings(**QUICK)
    with interrupted_at("Round 3"):
        train_parts(scenes, "port", replace(settings, mirror="pair"), checkpoint="run.npz")
    with np.load("run.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    del header["twins"], header["run"]["mirror"]
    np.savez(
        Path("run.npz"), **arrays | {"header": np.frombuffer(json.dumps(header).encode(), "B")}
    )
    with pytest.raises(InputError, match="differs in mirror"):
        train_parts(scenes, "port", replace(settings, mirror="none"), checkpoint="run.npz")
    assert len(train_parts(scenes, "port", settings, checkpoint="run.npz").components) == 2
