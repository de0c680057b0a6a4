"""Writing small annotated sets. Each picture is 100 x 80, with one object at BOX."""

import json
from pathlib import Path

from PIL import Image

BOX = [10, 20, 50, 60]
ROW = "0 0.3 0.5 0.4 0.5\n"


def write(name, text=None, size=(100, 80), **saving):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        Image.new("RGB", size).save(path, **saving)
    else:
        path.write_bytes(text.encode())
    return path


def xml(boxes=(BOX,), size=(100, 80), name="sign", head=""):
    objects = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{left + 1}</xmin><ymin>{top + 1}</ymin>"
        f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
        for left, top, right, bottom in boxes
    )
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>{head}{stated}{objects}</annotation>"


def coco(*names, boxes=((10, 20, 40, 40),), size=(100, 80), **changes):
    images = [
        {"id": n, "file_name": name, "width": size[0], "height": size[1]}
        for n, name in enumerate(names)
    ]
    items = [{"image_id": n, "category_id": 1, "bbox": b} for n in range(len(names)) for b in boxes]
    data = {"images": images, "annotations": items, "categories": [{"id": 1, "name": "sign"}]}
    return json.dumps(data | changes)


def build(files, root="set"):
    """`files` is a list of names, each alone or with its text. XML and labels get BOX."""
    for entry in files:
        name, text = (entry, None) if isinstance(entry, str) else entry
        usual = {".xml": xml(), ".txt": ROW}.get(Path(name).suffix)
        write(Path(root, name), usual if text is None else text)
    return Path(root)


CORNERS = "<xmin>11</xmin><ymin>21</ymin><xmax>50</xmax><ymax>60</ymax>"


def voc_set(body=f"<name>stop sign</name><bndbox>{CORNERS}</bndbox>", head=""):
    write("JPEGImages/a.jpg")
    write("JPEGImages/b.jpg")
    write("Annotations/b.xml", "<annotation/>")
    write("Annotations/a.xml", f"\ufeff<annotation>{head}\r\n<object>{body}</object></annotation>")
    return write("ImageSets/Main/set.txt", "\ufeffa  1\r\n\r\nb -1\r\n")


def gtsdb_set(text="a.ppm;10;20;49;59;38"):
    write("set/a.jpg")
    write("set/b.jpg")
    write("set/38/crop.jpg")
    return write("set/gt.txt", text).parent


def coco_set(bbox=(10, 20, 40, 40), file="a.jpg"):
    write("train/a.jpg")
    write("train/b.jpg")
    images = [{"id": 7, "file_name": file, "width": 0}, {"id": 8, "file_name": "b.jpg"}]
    annotations = [{"image_id": 7, "category_id": 3, "bbox": bbox}]
    data = {
        "images": images,
        "annotations": annotations,
        "categories": [{"id": 3, "name": "Stop Sign"}],
    }
    return write("annotations/train.json", "\ufeff" + json.dumps(data))


def yolo_set(text="1 0.3 0.5 0.4 0.5", names=("data.yaml", "names: [no, stop-sign]")):
    write("set/images/train/a.png")
    write("set/images/train/b.png")
    write(f"set/{names[0]}", names[1])
    write("set/labels/train/a.txt", text)
    return Path("set/images/train")
