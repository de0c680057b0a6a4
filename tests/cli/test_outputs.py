"""No command loses a file."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest

from bovw.cli.outputs import check_output, drawing_paths
from bovw.data.annotations import Scene
from bovw.detection.boxes import Detections
from bovw.detection.label_files import label_paths, write_labels
from bovw.detection.result_files import result_paths
from bovw.support.archive import VECTOR_FILE_KIND
from bovw.support.errors import InputError
from tests.helpers import (
    ROOT,
    SET_SMALL,
    write_carts,
    write_classes,
)

FIXTURES = ROOT / "tests/fixtures"
#: Files, each with its kind.
KINDS = {
    "v1_fast.npz": "bovw classifier",
    "v1_detector.npz": "bovw detector",
    "v1_parts.txt": "bovw detector",
    "v1_parts.checkpoint": "bovw checkpoint",
    "v1_covers.index": "bovw index",
    "vectors.npz": VECTOR_FILE_KIND,
    "v1_expected.npz": None,
    "v1_trials.csv": None,
}
SCAN = ["detect", "test", "new", "-m", FIXTURES / "v1_detector.npz"]


def place(name, path):
    """Put that file at `path`, and return its bytes."""
    if name == "vectors.npz":
        with open(path, "wb") as file:
            np.savez(file, paths=["a.png"], vectors=[[1.0]])
    else:
        shutil.copyfile(FIXTURES / name, path)
    return Path(path).read_bytes()


@pytest.fixture
def pictures():
    write_carts(Path("carts"), 3, seed=0)
    Path("new").mkdir()
    return sorted(Path(shutil.copy(path, "new")) for path in Path("carts").glob("*.png"))


@pytest.mark.parametrize("name", KINDS)
def test_a_file_is_replaced_only_by_its_own_kind(name):
    place(name, "out")
    check_output(Path("out"), "-o", kind=KINDS[name])
    for other in set(KINDS.values()) - {KINDS[name]}:
        with pytest.raises(InputError, match="give -o another name"):
            check_output(Path("out"), "-o", kind=other)


@pytest.mark.parametrize(
    ("words", "own"),
    [
        (["train", "shapes", "-o"], "bovw classifier"),
        (["embed", FIXTURES / "v1_fast.npz", "new", "-o"], VECTOR_FILE_KIND),
        (["index", "new", "-o"], "bovw index"),
        (["detect", "train", "carts", "-r"], "bovw detector"),
        (["detect", "train", "carts", "--method", "dpm", "-r"], "bovw detector"),
        ([*SCAN, "-r"], None),
    ],
)
def test_every_command_spares_other_kinds(words, own, bovw, shapes, pictures):
    for name in (name for name, kind in KINDS.items() if kind != own):
        before = place(name, "out.txt")
        assert "another name, or delete it" in bovw(*words, "out.txt").error
        assert Path("out.txt").read_bytes() == before


@pytest.mark.parametrize("ending", ["pictures", "checkpoint"])
def test_the_files_beside_a_detector_are_guarded_too(ending, bovw, pictures):
    place("v1_fast.npz", f"m.{ending}")
    assert "would be lost" in bovw("detect", "train", "carts", "--method=dpm", "-r", "m").error


def test_a_command_replaces_its_own_output_and_an_empty_file(bovw, pictures):
    Path("vectors").touch()
    for _ in range(2):
        assert bovw("embed", FIXTURES / "v1_fast.npz", "new", "-o", "vectors").status == 0
        assert bovw(*SCAN, "-t", -3, "-r", "found.txt").status == 0
    assert "not a bovw model" in bovw("predict", "vectors", "new").error


@pytest.mark.parametrize("full_at", ["002.txt", "classes.txt", ".part"])
def test_a_full_disk_leaves_no_labels_and_the_rerun_works(full_at, bovw, pictures, monkeypatch):
    words, real_open = [*SCAN, "--labels", "new", "-i", "drawn"], Path.open

    def failing_open(path, mode="r", *others, **options):
        if path.name.endswith(full_at) and "r" not in mode:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *others, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", failing_open)
        assert "No space left" in bovw(*words).error
    assert sorted(Path("new").iterdir()) == pictures
    assert bovw(*words).status == 0
    assert len(list(Path("new").glob("*.txt"))) == len(pictures) + 1


@pytest.mark.parametrize("order", [[], ["a"], ["A"], ["a", "A"], ["b", "A", "a"]])
def test_classes_that_differ_in_case_get_their_own_numbers(order, pictures):
    scenes, folder = [Scene("0", pictures[0])], Path("labels")
    found = Detections(np.array([[0, 0, 9, 9.0]] * 2), np.ones(2), np.arange(2), ["A", "a"])
    places = label_paths(folder, scenes)
    write_labels(folder, places, scenes, [found], order)
    listing = (folder / "classes.txt").read_text().split()
    numbers = np.loadtxt(places[pictures[0]])[:, 0].astype(int)
    assert [listing[number] for number in numbers] == ["A", "a"]
    assert listing[: len(order)] == order


def test_classes_that_differ_in_case_get_their_own_result_files():
    paths = result_paths(Path("r.txt"), ["A", "a", "b"])
    assert [path.name for path in paths] == ["r_A.txt", "r_a+2.txt", "r_b.txt"]


@pytest.mark.parametrize(
    ("words", "victim"),
    [
        ("train shapes -o {}", "shapes/ring/001.png"),
        ("train shapes --classes 1,3 -o {}", "shapes/ring/001.png"),
        ("train shapes --config {} -o shapes/../{}", "own.toml"),
        ("train shapes -o {}", "locked"),
        ("run --data-path shapes --tune --config {}", "reports/tuning/chosen.toml"),
        ("run --data-path shapes --report --config own.toml --notes {}", "reports/result.json"),
        ("explain m shapes/ring/000.png -o {}", "shapes/ring/001.png"),
    ],
)
def test_an_output_replaces_no_input_and_no_read_only_file(bovw, shapes, words, victim):
    bovw("train", shapes, "-o", "m", "--folds", 0, *SET_SMALL)
    Path("reports/tuning").mkdir(parents=True)
    for name in ("own.toml", "locked", "reports/tuning/chosen.toml", "reports/result.json"):
        Path(name).write_text("# mine")
    Path("locked").chmod(0o444)
    before, outcome = Path(victim).read_bytes(), bovw(*words.replace("{}", victim).split())
    assert Path(victim).name in outcome.error
    assert "vocabulary" not in outcome.err
    assert Path(victim).read_bytes() == before


def test_an_unwritable_folder_is_found_before_the_work(bovw, tmp_path):
    root = write_classes(tmp_path / "many", [f"class {n:02}" for n in range(30)], count=2)
    Path("taken").touch()
    outcome = bovw("run", "--data-path", root, "--out", "taken")
    assert "--out" in outcome.error
    assert "vocabulary" not in outcome.err


def test_two_pictures_never_share_a_drawing():
    assert len(drawing_paths(Path("drawn"), [Path("a.tif"), Path("a.png"), Path("a.tif")])) == 2
    with pytest.raises(InputError, match="would share a drawing"):
        drawing_paths(Path("drawn"), [Path("a.tif"), Path("a.tif.jpg")])
