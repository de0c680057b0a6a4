"""Telling what a file holds from its contents, since tools and people name files freely."""

import re
from pathlib import Path

from bovw.data.annotations.text_files import MAX_FILE_BYTES
from bovw.support.errors import InputError, naming

VOC, COCO, YOLO, GTSDB = "VOC", "COCO", "YOLO", "GTSDB"
#: A COCO file that lists pictures and has no boxes.
COCO_PICTURES = "COCO image list"
#: An Ultralytics yaml or a Darknet .data file.
DESCRIPTION = "description"
NAMES = "names"
#: Other text: a list of pictures, an empty or faulty label file, or a README.
TEXT = "text"
OWN = (VOC, COCO, YOLO, GTSDB, COCO_PICTURES, DESCRIPTION, NAMES, TEXT)

_NAMES_FILE = re.compile(
    r"(.*class(es|_?names|_?list)|labels|names)\.txt|.*\.(names|labels)", re.IGNORECASE
)
_PICTURE = rb"\.(?:jpe?g|png|bmp|tiff?|webp|p[pg]m)"
_GTSDB_ROW = rb"(?im)" + _PICTURE + rb'"?([;\t] *"?[\d.,]+"?){5}[;\s]*$'
#: By ending, each format with the patterns that its files all have. The first that fits counts.
_SIGNS: dict[str, list[tuple[str | None, list[bytes]]]] = {
    ".json": [
        (COCO, [rb'"images"', rb'"categories"', rb'"(?:bbox|segmentation)"']),
        (COCO_PICTURES, [rb'"images"', rb'"categories"']),
        ("COCO captions", [rb'"images"', rb'"caption"']),
        ("LabelMe JSON", [rb'"shapes"', rb'"imagePath"']),
        ("Label Studio JSON", [rb'"(?:rectanglelabels|polygonlabels|original_width)"']),
        ("CreateML JSON", [rb'"annotations?"', rb'"coordinates"']),
        ("VGG Image Annotator JSON", [rb'"shape_attributes"']),
        ("Datumaro JSON", [rb'"items"', rb'"label_id"']),
        ("Supervisely JSON", [rb'"classTitle"']),
        (COCO, [rb'"images"', rb'"annotations"']),
        (COCO_PICTURES, [rb'"images"', rb'"file_name"']),  # cut short, and refused when read
        (COCO_PICTURES, [rb"\A\s*\Z"]),
        (None, [rb'^\[\{"image_id"', rb'"score"']),  # results, such as `test -r` writes
        ("JSON of an unknown form", [rb'"(?:b?box(?:es|2d)?|bounding_?[bB]ox(?:es)?|x_?min)"']),
    ],
    ".xml": [
        ("LabelMe XML", [rb"<annotation\b", rb"<(?:pt|imagesize)>"]),
        (VOC, [rb"<(?:\w+:)?(?:annotation|bndbox)\b|\A\s*\Z"]),
        ("CVAT XML", [rb"<annotations\b"]),
        ("dlib XML", [rb"<dataset\b", rb"<images\b"]),
    ],
    ".txt": [
        (YOLO, [rb"\A\s*\d+(?:\.0*)?(?:[ \t]+-?[01]?(?:[.,]\d+)?(?<=\d)(?:e-\d+)?){4}(?!\S)"]),
        (GTSDB, [_GTSDB_ROW]),
        ("YOLO Keras text", [rb"(?i)" + _PICTURE + rb" (?:\d+,){4}\d"]),
        ("KITTI text", [rb"\A[A-Za-z]\S*(?: -?[\d.]+){14}"]),
        ("DOTA text", [rb"(?m)^(?:-?[\d.]+ ){8}[A-Za-z]"]),
        (TEXT, []),
    ],
    ".csv": [
        (None, [rb"\Apath,class,score,"]),  # results that `test -r` wrote
        (GTSDB, [rb"\.ppm", _GTSDB_ROW]),
        ("CSV", [rb"(?i)\A.*(?:x_?min|\bx1\b|bbox|region_shape)|rectanglelabels"]),
        ("CSV", [rb"(?i)" + _PICTURE + rb'.*(?:[,;\t] *"?\d[\d.]*"?){4}']),
    ],
    ".yaml": [(DESCRIPTION, [rb"(?m)(?:^|[{,])\s*[\"']?(?:names|nc)[\"']? *:"])],
    ".data": [(DESCRIPTION, [rb"(?m)^(?:names|classes) *="])],
    ".jsonl": [("JSON Lines", [rb"(?i)b?box|<loc\d"])],
    ".tfrecord": [("TFRecord", [])],
}
_SIGNS |= {".yml": _SIGNS[".yaml"], ".tsv": _SIGNS[".csv"], ".ndjson": _SIGNS[".jsonl"]}
SUFFIXES = {*_SIGNS, ".names", ".labels"}


def format_of(path: Path) -> str | None:
    """One of OWN, the name of a format that is not read, or None for any other file."""
    suffix = path.suffix.lower()
    named = NAMES if _NAMES_FILE.fullmatch(path.name) else None
    if path.name.lower() == "gt.txt":
        named = GTSDB
    if suffix not in _SIGNS:
        return named
    with naming(path), path.open("rb") as file:
        # The keys of a JSON file come in any order. Text that is not UTF-8 is refused when read.
        start = file.read(MAX_FILE_BYTES if suffix == ".json" else 2**16)
    start = start.replace(b"\0", b"").replace(b"\r", b"\n").lstrip(b"\xef\xbb\xbf\xff\xfe")
    fitting = (name for name, signs in _SIGNS[suffix] if all(re.search(s, start) for s in signs))
    format = next(fitting, None)
    return named if named and format != YOLO else format  # yoga_classes.jpg has labels too


def refusal(path: Path, format: str) -> InputError:
    """The error for annotations in a format that is not read."""
    return InputError(
        f"{path} holds annotations as {format}, which bovw does not read; export the boxes as "
        "COCO JSON, Pascal VOC XML or YOLO, and give the export's folder."
    )
