"""How a data set is laid out: which format it has, and which files make each split."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bovw.data.annotations import coco, formats, gtsdb, survey, voc, yolo
from bovw.data.annotations.descriptions import ClassNames, Description, read_description
from bovw.data.annotations.formats import COCO, COCO_PICTURES, GTSDB, TEXT, VOC, YOLO
from bovw.data.annotations.pairing import Pairs, pair
from bovw.data.annotations.picture_lists import read_list, split_lists
from bovw.data.annotations.scenes import SceneSet, unannotated
from bovw.data.annotations.splits import Layout, Part, only_one
from bovw.data.annotations.survey import Survey, absolute, grouped, in_picture_folder, set_above
from bovw.data.folders import find_pictures
from bovw.data.split_names import TEST, SplitFolders, split_folders, split_kinds
from bovw.support.errors import InputError
from bovw.support.text import counted

#: Reads pictures, each with its annotation file or None.
Reader = Callable[[dict[Path, Path | None]], SceneSet]


def of_file(path: Path) -> Layout:
    """The data set that one file describes."""
    format, suffix = formats.format_of(path), path.suffix.lower()
    if format and format not in formats.OWN:
        raise formats.refusal(path, format)
    if suffix == ".json":
        return Layout({"": Part(partial(coco.read_json, path))}, files=_neighbours(path))
    if format == GTSDB:
        return Layout({"": Part(partial(gtsdb.read_ground_truth, path))})
    if suffix in (".yaml", ".yml", ".data"):
        return _of_description(read_description(path))
    if format in (VOC, YOLO, formats.NAMES):
        raise InputError(
            f"{path} is one file of a {VOC if format == VOC else YOLO} set; give the folder that "
            f"holds the pictures too, such as {set_above(path.parent)}."
        )
    if suffix == ".txt":
        return _of_list(path)
    return Layout({"": _unlabelled([path])})


def of_folder(folder: Path, names: ClassNames | None = None) -> Layout:
    """The data set in a folder, at whatever depth."""
    found = survey.survey(folder)
    labels = pair(found.pictures, found.of(YOLO, TEXT))
    format = _main_format(found, labels)
    descriptions = _descriptions(found) if format in (YOLO, None) and not names else []
    if descriptions:
        only_one([description.file for description in descriptions], "descriptions of data sets")
        layout = _described(descriptions[0], labels.files)
    elif format == COCO:
        files = coco.main_files(found.of(COCO, COCO_PICTURES))
        layout = _whole_files(found, files, partial(coco.read_json, top=folder))
    elif format == GTSDB:
        layout = _whole_files(found, found.of(GTSDB), gtsdb.read_ground_truth)
    elif format and not found.pictures:
        above = min(set_above(folder), absolute(folder).parent)
        raise InputError(
            f"{folder} has {format} annotations but no pictures; give the folder that holds "
            f"both, such as {above}, or export the set with its pictures."
        )
    elif format == VOC:
        pairs = pair(found.pictures, found.of(VOC), voc.picture_name)
        layout = _picture_files(found, pairs, voc.read_files)
    elif format == YOLO:
        faults = {file: why for file, why in labels.faults.items() if found.files[file] == YOLO}
        read = partial(yolo.read_files, given=folder, stated=names)
        layout = _picture_files(found, Pairs(labels.files, faults), read)
    else:
        return _without_annotations(found)
    format = format or YOLO  # a description may name a set without labels
    others = {f: path for path, f in reversed(found.files.items()) if f in (VOC, COCO, YOLO, GTSDB)}
    notes = [
        f"read the {format} annotations, and not the {other} ones such as {path}"
        for other, path in others.items()
        if other != format
    ]
    return replace(layout, files=found.inputs + layout.files, notes=layout.notes + notes)


def _main_format(found: Survey, labels: Pairs) -> str | None:
    """Of the formats that are present, the one that covers the pictures."""
    counts = {VOC: len(found.of(VOC)), YOLO: len(labels.files) if found.of(YOLO) else 0}
    most = max(counts, key=lambda format: counts[format])
    if found.of(GTSDB):
        return GTSDB
    if found.of(COCO) and 2 * counts[most] <= len(found.pictures):
        return COCO
    if counts[VOC] and counts[YOLO] and _descriptions(found):
        return YOLO
    if counts[most]:
        return most
    if found.of(COCO_PICTURES):
        return COCO
    is_foreign = any(format not in formats.OWN for format in found.files.values())
    return YOLO if found.of(YOLO) or (labels.files and not is_foreign) else None


def _descriptions(found: Survey) -> list[Description]:
    """The uppermost descriptions whose splits exist, without those that repeat another."""
    distinct: dict[str, Description] = {}
    for description in map(read_description, found.of(formats.DESCRIPTION)):
        if any((places := description.places).values()):
            distinct.setdefault(repr((places, description.names.by_id)), description)
    depth = min((len(each.file.parts) for each in distinct.values()), default=0)
    return [each for each in distinct.values() if len(each.file.parts) == depth]


def _without_annotations(found: Survey) -> Layout:
    for path, format in found.files.items():
        if format not in formats.OWN:
            raise formats.refusal(path, format)
    return Layout({"": _unlabelled(found.pictures)}, notes=_hints(found))


def _hints(found: Survey) -> list[str]:
    """Where the annotations of a folder without any may be."""
    home = set_above(found.root)
    if home != absolute(found.root):
        for folder in [home, *(f for f in home.glob("*/") if survey.has_role(f.name))]:
            for path, format in survey.described_files(folder, nested=False).items():
                if format in (VOC, COCO) or format not in formats.OWN:
                    return [f"to use the annotations in {path}, give {home}"]
    if file := survey.file_about(found):
        return [f"{file} is no COCO, VOC or YOLO file, so convert any boxes in it to one of those"]
    return []


def _unlabelled(pictures: list[Path]) -> Part:
    return Part(partial(unannotated, pictures), is_annotated=False)


def _neighbours(file: Path) -> list[Path]:
    """The other splits' files beside a COCO file."""
    siblings = [path for path in file.parent.glob("[!.]*.json") if path != file and path.is_file()]
    return [path for path in siblings if formats.format_of(path)]


def _whole_files(found: Survey, files: list[Path], read: Callable[[Path], SceneSet]) -> Layout:
    """A format with one file a split, which its folder or its own name tells."""
    files = [file for file in files if found.files[file] != COCO_PICTURES or _is_alone(found, file)]
    # A file's own name may tell its split, as that of a folder around it would.
    as_nested = {file: file.parent / coco.subset_of(file) / file.name for file in files}
    splits = split_folders(found.root, [*as_nested.values(), *found.pictures])
    groups = grouped(files, lambda file: splits.of(as_nested[file]))
    outside = groups.pop("", [])
    if not groups:
        return _by_picture_folders(found.root, read(only_one(outside, "annotation files")))

    def part(own: list[Path]) -> Part:
        is_annotated = any(found.files[file] != COCO_PICTURES for file in own)
        return Part(lambda: read(only_one(own, "annotation files for one split")), is_annotated)

    parts = {name: part(own) for name, own in groups.items()}
    covered = {splits.kinds[name] for name in parts}
    by_split = grouped(found.pictures, splits.of)
    for name, pictures in by_split.items():
        if name and splits.kinds[name] not in covered:
            parts[name] = _unlabelled(pictures)
    inputs = [picture for name in by_split if name for picture in by_split[name]]
    if outside or not inputs:
        inputs += in_picture_folder(found.pictures, found.root)
    return Layout(parts, {name: splits.kinds[name] for name in parts}, inputs, outside=outside)


def _is_alone(found: Survey, file: Path) -> bool:
    """Whether a COCO file without boxes is a split of its own, or all that there is."""
    return not found.of(COCO) or bool(split_kinds([coco.subset_of(file), file.parent.name]))


def _by_picture_folders(root: Path, whole: SceneSet) -> Layout:
    """One file's scenes, in the splits that their folders make."""
    pictures = [scene.path for scene in whole.scenes]
    splits = split_folders(root, pictures)
    if len(splits.kinds) < 2:
        return Layout({"": Part(lambda: whole)})

    def part(name: str) -> Part:
        scenes = [scene for scene in whole.scenes if splits.of(scene.path) == name]
        return Part(lambda: replace(whole, scenes=scenes), any(scene.objects for scene in scenes))

    strays = sum(not splits.of(picture) for picture in pictures)
    notes = [f"left out {counted(strays, 'scene')} in no split"] if strays else []
    return Layout({name: part(name) for name in splits.kinds}, splits.kinds, pictures, notes)


def _picture_files(found: Survey, pairs: Pairs, read: Reader) -> Layout:
    """A format with one file a picture. Lists tell the splits, or else folders do."""
    pictures = _scene_pictures(found, pairs)
    splits = split_folders(found.root, [*pictures, *pairs.faults])
    if not splits.kinds:  # the annotations alone may be sorted into splits
        splits = split_folders(found.root, [*pairs.files.values(), *pairs.faults])
    own_files = set(pairs.files.values())
    lists = split_lists(file for file in found.of(TEXT) if file not in own_files)
    listed = {file: read_list(file, found.root, pictures) for file in lists}
    taken = {picture for own, _ in listed.values() for picture in own}
    if taken and len(lists) >= len(splits.kinds):
        parts = {file.stem: _listed_part(*listed[file], pairs, read) for file in lists}
        unlisted = [file for picture, file in pairs.files.items() if picture not in taken]
        kinds = {file.stem: kind for file, kind in lists.items()}
        return Layout(parts, kinds, [*taken], outside=unlisted)
    return _by_folders(pictures, splits, pairs, read)


def _by_folders(pictures: list[Path], splits: SplitFolders, pairs: Pairs, read: Reader) -> Layout:
    groups = grouped(pictures, lambda p: splits.of(p) or splits.of(pairs.files.get(p, p)))
    strays = grouped(pairs.faults, splits.of)
    outside = [pairs.files[p] for p in groups.get("", []) if p in pairs.files] + strays.get("", [])
    kinds = {name: kind for name, kind in splits.kinds.items() if name in groups}
    if outside and not any(p in pairs.files for name in kinds for p in groups[name]):
        kinds = {}  # an unlabelled folder of test pictures divides nothing
    for name, kind in splits.kinds.items():
        if name in strays and kind not in kinds.values():  # its pictures are all missing
            kinds[name] = kind

    def part(name: str) -> Part:
        own = [n for n in strays if n == name or (name and splits.kinds.get(n) == kinds[name])]
        faults = [f"{file}: {pairs.faults[file]}" for n in own for file in strays[n]]
        return _part(groups.get(name, []), pairs, faults, read)

    parts = {name: part(name) for name in kinds or [""]}
    inputs = [picture for name in kinds for picture in groups.get(name, [])]
    return Layout(parts, kinds, inputs, outside=outside if kinds else [])


def _scene_pictures(found: Survey, pairs: Pairs) -> list[Path]:
    """The pictures without the masks and previews that lie outside a folder such as `images`."""
    inside = in_picture_folder(found.pictures, found.root)
    return inside if pairs.files.keys() <= set(inside) else found.pictures


def _part(pictures: list[Path], pairs: Pairs, faults: list[str], read: Reader) -> Part:
    """Pictures with their files. Faults stop only the split that has them."""
    files = {picture: pairs.files.get(picture) for picture in pictures}
    is_annotated = any(files.values())

    def read_part() -> SceneSet:
        if faults:
            raise InputError(faults[0])
        return read(files) if is_annotated else unannotated(pictures)

    return Part(read_part, is_annotated)


def _listed_part(pictures: list[Path], faults: list[str], pairs: Pairs, read: Reader) -> Part:
    """A list's pictures, with the faults of those files that are named after one of them."""
    unpaired = {picture.stem for picture in pictures if picture not in pairs.files}
    strays = [f"{file}: {why}" for file, why in pairs.faults.items() if file.stem in unpaired]
    return _part(pictures, pairs, faults + strays, read)


def _of_description(description: Description) -> Layout:
    layout = _described(description)
    has_pictures = any(description.places.values())
    if layout.is_annotated or (description.splits and not has_pictures):
        return layout
    # The labels are not where Ultralytics keeps them, or the file names only the classes.
    whole = of_folder(description.file.parent, description.names)
    if description.splits and not (whole.is_annotated and whole.kinds):
        return layout
    return replace(whole, files=[description.file, *whole.files])


def _of_list(file: Path) -> Layout:
    found = survey.survey(survey.home_of(file))
    if found.of(VOC):
        pairs = pair(found.pictures, found.of(VOC), voc.picture_name)
        listed = read_list(file, found.root, _scene_pictures(found, pairs))
        part = _listed_part(*listed, pairs, voc.read_files)
        return Layout({"": part}, files=[file, *found.inputs])
    description = Description(file, ClassNames(), {"": [file.name]}, [file.parent])
    layout = _described(description, pair(found.pictures, found.of(YOLO)).files)
    return replace(layout, files=layout.files + found.inputs)


def _described(description: Description, elsewhere: dict[Path, Path] | None = None) -> Layout:
    """The splits that a yaml or a .data file names.

    `elsewhere` has the label files of pictures, for splits with none in the usual places.
    """
    read = partial(yolo.read_files, given=description.file.parent, stated=description.names)
    parts, files = {}, [description.file, *filter(None, [description.names.file])]
    splits = dict(description.splits)
    if unnamed := description.unnamed_test_split():
        splits[TEST] = [str(unnamed)]
    for name, entries in splits.items():
        pictures, faults = [], []
        whole_folders: list[Path] = []
        for entry in entries:
            if not (place := description.locate(entry)):
                faults.append(f"{description.file}: {entry} is missing; correct the path.")
            elif place.is_dir():
                pictures += in_picture_folder([*find_pictures(place)], place)
                whole_folders += filter(None, [absolute(place), survey.labels_twin(place)])
            else:
                root = next(b for b in [*description.bases, place.parent] if b.is_dir())
                bases = [place.parent, *description.bases]
                listed, missing = read_list(place, root, _lazily(root), bases)
                pictures += listed
                faults += missing
                files.append(place)
        texts = survey.label_files(whole_folders, {picture.parent for picture in pictures})
        pairs = pair(pictures, [*texts])
        pairs.files = pairs.files or elsewhere or {}
        for file, why in pairs.faults.items():
            if texts[file] == YOLO and any(map(file.is_relative_to, whole_folders)):
                faults.append(f"{file}: {why}")
        parts[name] = _part(pictures, pairs, faults, read)
        files += pictures + Survey(description.file.parent, pictures, texts).inputs
    return Layout(parts, split_kinds(parts), files)


def _lazily(root: Path) -> Iterable[Path]:
    """The pictures below `root`, looked for only if a listed one is not where it should be."""
    yield from find_pictures(root)
