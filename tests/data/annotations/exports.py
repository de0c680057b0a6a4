"""Data sets as tools export them. Pictures a, b and c are for training, validation and test."""

from bovw.detection import read_scenes
from tests.data.annotations.helpers import coco

NAMES = "names: [sign]\n"
CLASSES = ("classes.txt", "sign\n")


def each(*patterns, splits=("train", "val", "test")):
    """Entries for each split, with {s} for its name and {p} for its picture's stem."""

    def filled(text, split, stem):
        return text.replace("{s}", split).replace("{p}", stem)

    return [
        filled(entry, *own) if isinstance(entry, str) else tuple(filled(e, *own) for e in entry)
        for own in zip(splits, "abc", strict=False)
        for entry in patterns
    ]


VOC = each("JPEGImages/{p}.jpg", "Annotations/{p}.xml", "SegmentationClass/{p}.png")
YOLO = each("images/{s}/{p}.jpg", "labels/{s}/{p}.txt")
FLAT = each("images/{p}.jpg", "labels/{p}.txt")
ROBOFLOW = ("train", "valid", "test")
YAML = "train: images/train\nval: images/val\ntest: images/test\n" + NAMES
LISTS = "train: train.txt\nval: val.txt\ntest: test.txt\n" + NAMES
ROOTS = {
    "voc": [
        *VOC,
        *each(("ImageSets/Main/{s}.txt", "{p}\n"), ("ImageSets/Main/sign_{s}.txt", "{p}  1\n")),
        *each(("ImageSets/Segmentation/{s}.txt", "a\n")),
    ],
    "voc, nested": each(
        "kit/VOC/JPEGImages/x/{p}.jpg",
        "kit/VOC/Annotations/x/{p}.xml",
        ("kit/VOC/ImageSets/Main/{s}.txt", "x/{p}\n"),
    ),
    "voc, paddle": [*VOC, *each(("{s}.txt", "./JPEGImages/{p}.jpg ./Annotations/{p}.xml\n"))],
    "voc, roboflow": each("{s}/{p}.jpg", "{s}/{p}.xml", splits=ROBOFLOW),
    "voc, twin trees": each("photos/{s}/{p}.jpg", "boxes/{s}/{p}.xml"),
    "voc, only the XML sorted": each("images/{p}.jpg", "annotations/{s}/{p}.xml"),
    "yolo": [*YOLO, ("any.yml", YAML), "runs/plot.jpg", ("runs/args.yaml", "val: true\n")],
    "yolo, old line ends": [*YOLO, ("x.yaml", YAML.replace("\n", "\r"))],
    "yolo, own folders": [*each("images/{s}/{p}.jpg", "boxes/{s}/{p}.txt"), ("x.yaml", YAML)],
    "yolo, no yaml": [*YOLO, CLASSES],
    "yolo, stale path": [*YOLO, ("x.yaml", "path: ../datasets/signs\n" + YAML)],
    "yolo, another machine": [*YOLO, ("x.yaml", YAML.replace(" images", r" C:\me\images"))],
    "yolo, lists in the yaml": [*YOLO, ("x.yaml", YAML.replace("images/train", "[images/train]"))],
    "yolo, lists": [*FLAT, ("x.yaml", LISTS), *each(("{s}.txt", "./images/{p}.jpg\n"))],
    "yolo, autosplit": [*FLAT, CLASSES, *each(("autosplit_{s}.txt", "./images/{p}.jpg\n"))],
    "yolo, own names": [*each("{s}_images/{p}.jpg", "{s}_labels/{p}.txt"), ("x.names", "sign")],
    "yolo, roboflow": [
        *each("{s}/images/{p}.jpg", "{s}/labels/{p}.txt", splits=ROBOFLOW),
        (
            "data.yaml",
            "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n" + NAMES,
        ),
        ("README.roboflow.txt", "This dataset was exported"),
    ],
    "yolo, roboflow darknet": each("{s}/{p}.jpg", "{s}/{p}.txt", ("{s}/_darknet.labels", "sign")),
    "yolo, cvat": [
        *YOLO,
        ("data.yaml", "path: .\n" + LISTS),
        *each(("{s}.txt", "data/images/{s}/{p}.jpg\n")),
    ],
    "yolo 1.1, cvat": [
        *each("obj_{s}_data/{p}.jpg", "obj_{s}_data/{p}.txt"),
        *each(("{s}.txt", "data/obj_{s}_data/{p}.jpg\n")),
        ("obj.names", "sign\n"),
        ("obj.data", "names = data/obj.names\n" + "".join(each("{s} = data/{s}.txt\n"))),
    ],
    "coco": each(
        "{s}2017/{p}.jpg",
        ("annotations/instances_{s}2017.json", coco("{p}.jpg")),
        ("annotations/person_keypoints_{s}2017.json", coco("{p}.jpg", boxes=[[1, 1, 5, 5]])),
        ("annotations/captions_{s}2017.json", '{"images": [], "annotations": [{"caption": ""}]}'),
    ),
    "coco, roboflow": each("{s}/{p}.jpg", ("{s}/_annotations.coco.json", coco("{p}.jpg"))),
    "coco, one folder": each("images/{p}.jpg", ("signs_{s}.json", coco("{p}.jpg"))),
    "coco, divided folder": each("train/{p}.jpg", ("annotations/{s}.json", coco("{p}.jpg"))),
    "coco, one file": [
        *each("{s}/{p}.jpg"),
        ("all.json", coco("train/a.jpg", "val/b.jpg", "test/c.jpg")),
    ],
}


def stems(path, **choice):
    return "".join(scene.path.stem for scene in read_scenes(path, **choice).scenes)
