"""Telling what a file holds from its contents, since tools and people name files freely."""

import re
from pathlib import Path

from bovw.data.annotations.text_files import MAX_FILE_BYTES
from bovw.support.errors import InputError, naming

VOC = "VOC"
COCO = "COCO"
YOLO = "YOLO"
GTSDB = "GTSDB"
#: A COCO file that lists pictures and has no boxes.
COCO_PICTURES = "COCO image list"
#: An Ultralytics yaml or a Darknet .data file.
YOLO_CONFIG = "YOLO configuration"
#: A list of class names, one a line.
NAMES = "names"
#: Other text: a list of pictures, an empty or faulty label file, or a README.
TEXT = "text"
#: The formats that are read. The others are recognised only to name them in an error.
READABLE = (VOC, COCO, YOLO, GTSDB, COCO_PICTURES, YOLO_CONFIG, NAMES, TEXT)
#: How many bytes are read to tell a format. JSON is read whole, as its keys come in any order.
START_BYTES = 2**16

_NAMES_FILE = re.compile(
    r"(.*class(es|_?names|_?list)|labels|names)\.txt|.*\.(names|labels)", re.IGNORECASE
)
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"
_PICTURE = rb"\.(?:jpe?g|png|bmp|tiff?|webp|p[pg]m)"
#: Matches a row such as 00001.ppm;983;388;1024;432;40.
_GTSDB_ROW = rb"(?im)" + _PICTURE + rb'"?([;\t] *"?[\d.,]+"?){5}[;\s]*$'
#: For each suffix, the formats to try in order. A file has the first format whose patterns are all
#: found in it. The format None means that the file holds no annotations.
_PATTERNS: dict[str, list[tuple[str | None, list[bytes]]]] = {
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
        (COCO_PICTURES, [rb"\A\s*\Z"]),  # an empty file, also refused when read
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
        # A class's number and four fractions, such as "3 0.5 0.5 0.2 0.1".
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
    ".yaml": [(YOLO_CONFIG, [rb"(?m)(?:^|[{,])\s*[\"']?(?:names|nc)[\"']? *:"])],
    ".data": [(YOLO_CONFIG, [rb"(?m)^(?:names|classes) *="])],
    ".jsonl": [("JSON Lines", [rb"(?i)b?box|<loc\d"])],
    ".tfrecord": [("TFRecord", [])],
}
_PATTERNS |= {".yml": _PATTERNS[".yaml"], ".tsv": _PATTERNS[".csv"], ".ndjson": _PATTERNS[".jsonl"]}
SUFFIXES = {*_PATTERNS, ".names", ".labels"}


def format_of(path: Path) -> str | None:
    """A file's format: one of READABLE, the name of one that is not read, or None for any other."""
    by_contents = _format_by_contents(path)
    # Contents come before names here: yoga_classes.txt may hold the boxes of yoga_classes.jpg.
    if by_contents == YOLO:
        return YOLO
    if path.name.lower() == "gt.txt":
        return GTSDB
    if _NAMES_FILE.fullmatch(path.name):
        return NAMES
    return by_contents


def _format_by_contents(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if suffix not in _PATTERNS:
        return None
    with naming(path), path.open("rb") as file:
        start = file.read(MAX_FILE_BYTES if suffix == ".json" else START_BYTES)
    # Dropping zero bytes lets UTF-16 text match too. Reading it later asks the user for UTF-8.
    start = start.replace(b"\0", b"").replace(b"\r", b"\n").lstrip(_BYTE_ORDER_MARKS)
    for format, patterns in _PATTERNS[suffix]:
        if all(re.search(pattern, start) for pattern in patterns):
            return format
    return None


def refusal(path: Path, format: str) -> InputError:
    """The error for annotations in a format that is not read."""
    return InputError(
        f"{path} holds annotations as {format}, which bovw does not read; export the boxes as "
        "COCO JSON, Pascal VOC XML or YOLO, and give the export's folder."
    )
