from bovw.detection import read_scenes
from tests.data.annotations.exports import NAMES, ROOTS, YAML, YOLO, stems
from tests.data.annotations.helpers import build, write


def test_a_yaml_may_lie_elsewhere():
    build(YOLO, "datasets/signs")
    assert stems(write("configs/x.yaml", "path: ../datasets/signs\n" + YAML), split="test") == "c"


def test_roboflows_paths_mean_the_folders_beside_the_yaml():
    build(["train/images/z.jpg", "train/labels/z.txt"], ".")
    assert stems(build(ROOTS["yolo, roboflow"]), purpose="train") == "a"


def test_a_yaml_may_have_only_a_number_of_classes():
    root = build([*YOLO, ("x.yaml", YAML.replace(NAMES, "nc: 2"))])
    assert read_scenes(root, "val").classes == {"0": 0, "1": 1}
