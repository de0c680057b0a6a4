# ruff: noqa: E402  it skips, before its imports, without PyTorch
import json
import multiprocessing
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader

torch = pytest.importorskip("torch")

from safetensors.torch import save_file

from bovw.data.annotations import Object, Scene
from bovw.detection import (
    Evaluation,
    YoloSettings,
    evaluate,
    load_detector,
    read_scenes,
    save_detector,
    train_yolo,
)
from bovw.detection.validation import Split, hold_out
from bovw.detection.yolo.batches import Batches
from bovw.detection.yolo.choices import choose_anchors, choose_side
from bovw.detection.yolo.grid import Grid
from bovw.detection.yolo.letterbox import Letterbox
from bovw.detection.yolo.loss import NO_CLASS, Rules, Truth, errors, targets
from bovw.detection.yolo.networks import Design, fused
from bovw.detection.yolo.resnet import ResNet, ResNetShape
from bovw.support.archive import ModelFileError
from bovw.support.devices import one_at_a_time
from bovw.support.errors import InputError
from tests.helpers import ROOT, interrupted_at, write_carts

#: PyTorch's CPU kernels can hang when training layers narrower than a vector register.
TINY = ResNetShape(16, (1, 1, 1, 1), False)
QUICK = {"size": 96, "frozen": 0, "learning_rate": 0.01, "batch": 8}
OPTIONS = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]


@pytest.fixture(scope="module")
def carts(tmp_path_factory):
    """Scenes of two classes, and a small untrained ResNet in the place of a pretrained one."""
    folder = tmp_path_factory.mktemp("carts")
    write_carts(folder / "train", 60, 0, ("cart", "tent"))
    write_carts(folder / "test", 16, 1, ("cart", "tent"))
    torch.manual_seed(0)
    save_file(ResNet(TINY).state_dict(), folder / "model.safetensors")
    return folder


def trained(folder, checkpoint=None, **changes):
    settings = YoloSettings(**{"backbone": str(folder)} | QUICK | changes)
    return train_yolo(read_scenes(folder / "train").of_classes(), settings, 2, checkpoint)


@given(st.integers(1, 3000), st.integers(1, 3000), st.integers(0, 1000))
def test_boxes_map_to_the_square_and_back(width, height, seed):
    frame = Letterbox.of(np.empty((height, width, 0)), 448)
    boxes = np.random.default_rng(seed).random((5, 4)) * (width, height, width, height)
    np.testing.assert_allclose(frame.to_picture(frame.to_square(boxes)), boxes, atol=1e-9)
    assert frame.scaled.max() == 448


def test_a_picture_is_centred_on_grey():
    image = np.zeros((100, 200, 3), np.uint8)
    frame = Letterbox.of(image, 448)
    expected = np.full((448, 448, 3), 128)
    expected[112:336] = 0
    np.testing.assert_array_equal(frame.square(image), expected)
    assert frame.to_square(np.array([0, 0, 200, 100])).tolist() == [0, 0.25, 1, 0.75]


def test_augmented_boxes_stay_on_their_objects():
    image = np.zeros((90, 160, 3), np.uint8)
    image[20:70, 5:60] = (255, 0, 0)
    Image.fromarray(image).save("a.png")
    scene = Scene("a", Path("a.png"), [Object("red", (5, 20, 60, 70))])
    squares, truths = Batches([scene], ["red"], YoloSettings(size=128, batch=24).checked())[0]
    for square, truth in zip(squares.astype(int), truths, strict=True):
        ys, xs = np.nonzero(square[..., 0] - square[..., 1] > 60)
        seen = [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]
        np.testing.assert_allclose(truth.boxes[0] * 128, seen, atol=1.1)
    assert {truth.boxes[0, 0] < 0.4 for truth in truths} == {True, False}


def test_the_reference_network_is_as_described():
    network = Design(20).build()
    kinds = [type(module).__name__ for module in network.modules()]
    assert [kinds.count(kind) for kind in ("Conv2d", "MaxPool2d", "Linear")] == [15, 5, 2]
    grid = network(torch.randint(0, 256, (2, 448, 448, 3), dtype=torch.uint8))
    assert [field.shape[1:] for field in grid] == [
        (7, 7, 5),
        (7, 7, 5, 2),
        (7, 7, 5, 2),
        (7, 7, 5, 20),
    ]
    assert all(field.min() >= 0 and field.max() <= 1 for field in grid)
    torch.testing.assert_close(grid.classes.sum(-1), torch.ones(2, 7, 7, 5))


def worked_grid():
    """2 × 2 cells. Every box is centred, 0.1 confident and undecided; box k is 0.1 (k + 1) wide."""
    sizes = (0.1 * torch.arange(1, 6))[:, None].expand(1, 2, 2, 5, 2)
    halves = torch.full((1, 2, 2, 5, 2), 0.5)
    return Grid(torch.full((1, 2, 2, 5), 0.1), halves, sizes, halves)


def claimed(truth, **rules):
    found = targets(worked_grid().boxes()[0].numpy(), truth, Rules(**rules))
    return {place: index for place, (index, _) in found.items()}


def test_the_loss_matches_a_worked_example():
    # Centre (0.7, 0.3): the top right cell, at (0.4, 0.6) within it. Size 0.4 × 0.5.
    # Box 3 (0.4 wide) has an IoU of 0.14 / 0.22 with it, and box 4 has 0.18 / 0.27, the most.
    truth = Truth(np.array([[0.5, 0.05, 0.9, 0.55]]), np.array([1]))
    assert claimed(truth) == {(0, 1, 4): 0}
    found = errors(worked_grid(), [truth], Rules())
    by_hand = [19 * 0.1**2, 0.9**2, 0.1**2 + 0.1**2 + 0.1**2 + 0, 0.5**2 + 0.5**2]
    assert [float(error) for error in found] == pytest.approx(by_hand)
    assert float(found.loss([1, 1, 1, 1])) == pytest.approx(1.53)
    assert float(found.loss([0.5, 1, 5, 2])) == pytest.approx(0.095 + 0.81 + 0.15 + 1)

    anchors = [[0.1, 0.1]] * 4 + [[0.5, 0.5]]
    found = errors(worked_grid(), [truth], Rules(anchors, graded=True, cross_entropy=True))
    by_hand = [0.19, (0.18 / 0.27 - 0.1) ** 2, 0.02 + np.log(0.5 / 0.4) ** 2, np.log(2)]
    assert [float(error) for error in found] == pytest.approx(by_hand)
    assert set(claimed(truth, anchors=anchors, neighbours=True)) == {
        (0, 0, 4),
        (1, 1, 4),
        (0, 1, 4),
    }
    difficult = errors(worked_grid(), [truth._replace(classes=np.array([NO_CLASS]))], Rules())
    assert float(difficult.loss([1, 1, 1, 1])) == pytest.approx(18 * 0.1**2)


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0]])
def test_the_best_overlap_keeps_a_contested_box(order):
    halves = np.array([0.14, 0.15, 0.05, 0.25])[order, None]
    truth = Truth(0.25 + halves * (-1, -1, 1, 1), np.array([0, 0, 0, NO_CLASS])[order])
    expected = {(0, 0, 2): order.index(1), (0, 0, 0): order.index(2)}
    assert claimed(truth) == expected


def test_a_picture_without_objects_has_background_errors_alone():
    found = errors(worked_grid(), [Truth(np.empty((0, 4)), np.empty(0, int))], Rules())
    assert [float(error) for error in found] == pytest.approx([0.2, 0, 0, 0])


@pytest.mark.parametrize(("share", "side"), [(0.5, 352), (1 / 32, 512), (0.001, 704)])
def test_small_objects_get_a_larger_square(share, side):
    assert choose_side(np.array([[0, 0, share, share]] * 3 + [[0, 0, 1, 1]] * 7)) == side


def test_anchors_are_the_typical_sizes():
    sizes = np.array([[0.05, 0.05], [0.1, 0.3], [0.4, 0.1], [0.3, 0.8], [0.9, 0.9]])
    boxes = np.hstack([np.zeros((5, 2)), sizes]).repeat(10, axis=0)
    np.testing.assert_allclose(choose_anchors(boxes, 5, 0), sizes, rtol=0.03)


@pytest.mark.parametrize("bottleneck", [False, True])
def test_folding_the_normalisations_changes_no_output(bottleneck):
    torch.manual_seed(0)
    network = Design(3, 64, TINY._replace(bottleneck=bottleneck), 16).build()
    squares = torch.randint(0, 256, (4, 64, 64, 3), dtype=torch.uint8)
    network(squares)  # moves the running means
    quick = fused(network)
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in quick.modules())
    torch.testing.assert_close(quick(squares), network.eval()(squares), atol=1e-4, rtol=1e-3)


def test_resnets_have_the_published_numbers_of_parameters():
    published = {((2, 2, 2, 2), False): 11_689_512, ((3, 4, 6, 3), True): 25_557_032}
    for (blocks, bottleneck), count in published.items():
        shape = ResNetShape(64, blocks, bottleneck)
        with torch.device("meta"):
            network = ResNet(shape)
        classifier = 1000 * (shape.channels(4) + 1)
        assert sum(p.numel() for p in network.parameters()) + classifier == count
        assert ResNetShape.of(network.state_dict()) == shape


@given(st.lists(st.sampled_from("aaaab-c"), min_size=1, max_size=40), st.floats(0, 0.5))
def test_validation_takes_no_class_away_from_training(labels, share):
    scenes = [
        Scene(n, Path(), [Object(c, (0, 0, 1, 1))] * (c != "-")) for n, c in enumerate(labels)
    ]
    training, held, _ = Split.of(scenes, hold_out(scenes, np.arange(len(scenes)), share, 0))
    assert {o.label for scene in training for o in scene.objects} == set(labels) - {"-"}
    assert sorted(s.id for s in training + held) == list(range(len(scenes)))


def test_the_commands_train_on_every_class_and_score_each(carts, bovw):
    words = ["--method", "yolo", "--backbone", carts, "--iterations", 160, *OPTIONS]
    assert bovw("detect", "train", carts / "train", "-r", "m.npz", *words).status == 0
    assert sorted(p.name for p in Path().glob("m*")) == [
        "m.npz",
        "m.npz.checkpoint",
        "m.npz.map.png",
    ]
    best, latest = load_detector("m.npz"), load_detector("m.npz.checkpoint")
    assert best.history["validation_map"] == round(max(score for *_, score in latest.curve), 4)
    assert str(carts.parent) not in json.dumps(best.history)

    test = ["detect", "test", carts / "test", "-m", "m.npz"]
    facts = json.loads(bovw(*test, "--json", "--report", "-r", "found.txt", "-i", "drawn").out)
    by_name = {own["name"]: own["ap"] for own in facts["classes"]}
    assert list(by_name) == ["cart", "tent"]
    assert facts["map"] == pytest.approx(np.mean([*by_name.values()]))
    assert facts["map"] > 0.8
    assert sorted(p.name for p in Path().glob("found*")) == ["found_cart.txt", "found_tent.txt"]
    assert "for 2 classes" in PdfReader("reports/detection_report.pdf").pages[0].extract_text()
    assert json.loads(bovw(*test, "--name", "Tent", "--json").out)["ap"] == by_name["tent"]
    data = read_scenes(carts / "test")
    found = best.detect_all([scene.path for scene in data.scenes])
    assert Evaluation(data.of_class("tent"), found).ap == pytest.approx(by_name["tent"])
    assert Evaluation(data.of_classes(), found).ap == pytest.approx(facts["map"])
    assert evaluate(best, data).ap == pytest.approx(facts["map"])
    assert evaluate(best, data.scenes, "Cart").ap == pytest.approx(by_name["cart"])
    assert facts["training_copies"] == 0
    seen = bovw("detect", "test", carts / "train/001.png", "-m", "m.npz", "--json")
    assert json.loads(seen.out)["training_copies"] == 1
    assert "(mAP) at IoU 0.5 is" in bovw(*test, "-r", "found.json").out
    assert {r["category_id"] for r in json.loads(Path("found.json").read_text())} == {0, 1}
    assert "no class 'bus'" in bovw(*test, "--name", "bus").error
    assert "no device 'tpu'" in bovw(*test, "--device", "tpu").error
    assert " tent " in bovw("detect", "test", carts / "test/001.png", "-m", "m.npz", "-t", 0.05).out
    assert bovw("detect", "show", "m.npz").status == 0


@pytest.mark.parametrize(
    "changes",
    [{}, {"backbone": "scratch", "size": 448, "batch": 2, "learning_rate": 1e-4, "frozen": None}],
    ids=["resnet", "reference"],
)
def test_an_interrupted_run_resumes_to_the_same_network(changes, carts):
    changes = changes | {"iterations": 4, "validate_every": 2, "validation": 0.04}
    whole = trained(carts, "whole", **changes)
    with interrupted_at("Iterations 3"):
        trained(carts, "run", **changes)
    assert len(load_detector("run").curve) == 1
    assert trained(carts, "run", **changes).curve == whole.curve
    weights = [load_detector(name).network.state_dict() for name in ("whole", "run")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    save_detector(whole, "m")
    picture = carts / "test/001.png"
    np.testing.assert_equal(load_detector("m").find(picture, 0.01), whole.find(picture, 0.01))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--size", 100], "multiple of 32"),
        (["--backbone", "scratch", "--size", 320], "size is fixed for the backbone scratch"),
        (["--backbone", "none.safetensors"], "no weights at none.safetensors"),
        (["--backbone", ROOT / "README.md"], "not a plain ResNet"),
        (["-x", 2], "--components is not an option of --method yolo"),
        (["--mirror", "pair"], "one of auto, augment, none"),
    ],
)
def test_training_refuses_what_it_cannot_do(words, message, carts, bovw):
    done = bovw("detect", "train", carts / "train", "--method", "yolo", "-r", "m", *words)
    assert message in done.error


def test_pytorch_is_left_as_it_was_found(carts, bovw):
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    state = torch.get_rng_state()
    save_detector(trained(carts, iterations=1), "m")
    with interrupted_at("Scanning"):
        trained(carts, iterations=1)
    load_detector("m").detect_all([carts / "test/001.png"] * 2)
    assert bovw("detect", "test", carts / "test/001.png", "-m", "m", "--jobs", 1).status == 0
    threads = torch.get_num_threads()
    torch.set_num_threads(before)
    assert threads == 3
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("ending", ["", ".checkpoint", ".best", ".map.png"])
def test_no_file_of_a_run_replaces_its_backbone(ending, carts, bovw):
    Path(f"m{ending}").write_bytes(b"weights")
    words = ["--method", "yolo", "--backbone", f"m{ending}", "-r", "m"]
    assert "one of the inputs" in bovw("detect", "train", carts / "train", *words).error


def test_a_class_with_only_difficult_objects_is_no_target(carts):
    scene = Scene("a", carts / "test/001.png", [Object("bus", (5, 5, 99, 99), difficult=True)])
    _, truths = Batches([scene], ["cart"], YoloSettings(size=64, augment=False).checked())[0]
    assert truths[0].classes.tolist() == [NO_CLASS]


def test_a_bad_picture_in_a_worker_gives_a_plain_error():
    Path("a.png").write_bytes(b"no picture")
    batches = Batches([Scene("a", Path("a.png"))], [], YoloSettings(size=64).checked())
    with pytest.raises(InputError, match=r"^[^\n]*a\.png[^\n]*$"):
        next(batches.prepared(range(2), workers=1))


@pytest.mark.parametrize(
    "change", [{"side": 10**6}, {"backbone": [10**5, [1, 1, 1, 1], False]}, {"n_classes": 3}]
)
def test_an_impossible_network_is_refused(change):
    with np.load(ROOT / "tests/fixtures/v2_detector.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    header["design"] |= change
    np.savez("m.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ModelFileError, match="damaged"):
        load_detector("m.npz")


def run_python(code, *words, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    command = [sys.executable, "-c", f"{code}; from bovw.cli import entry_point; entry_point()"]
    return subprocess.run(
        [*command, *map(str, words)], capture_output=True, text=True, env=environment
    )


def test_a_script_that_trains_needs_no_main_guard(carts):
    Path("script.py").write_text(
        "from bovw.detection import YoloSettings, read_scenes, train_yolo\n"
        f"settings = YoloSettings(backbone={str(carts)!r}, size=64, iterations=1)\n"
        f"train_yolo(read_scenes({str(carts / 'test')!r}).of_classes(), settings)\n"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "script.py"], env=environment, check=True)


def test_without_pytorch_only_networks_ask_for_it(carts):
    hidden, picture = "import sys; sys.modules['torch'] = None", carts / "test/001.png"
    for words in (
        ["train", carts / "train", "--method", "yolo", "-r", "m"],
        ["test", picture, "-m", ROOT / "tests/fixtures/v2_detector.npz"],
    ):
        done = run_python(hidden, "detect", *words)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert "pip install --prefer-binary torch" in done.stderr
    template = ROOT / "tests/fixtures/v1_detector.npz"
    assert run_python(hidden, "detect", "test", picture, "-m", template).returncode == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_another_thread_detects_gets_the_lock():
    one_at_a_time.acquire()
    threading.Timer(0.2, one_at_a_time.release).start()
    child = multiprocessing.get_context("fork").Process(target=one_at_a_time.acquire, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
