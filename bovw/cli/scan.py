"""`bovw detect test`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bovw.cli.console import note
from bovw.cli.detect import given, scene_inputs
from bovw.cli.detect_options import SEARCH
from bovw.cli.outputs import drawing_paths
from bovw.cli.requirements import command_line
from bovw.cli.scan_output import print_detections, print_scores
from bovw.data.annotations import Scene, SceneSet, read_scenes, with_few_negatives
from bovw.data.copies import Fingerprints
from bovw.detection import result_files
from bovw.detection.base import BaseDetector
from bovw.detection.boxes import Detections
from bovw.detection.detector_file import load_detector
from bovw.detection.label_files import CLASS_LIST, label_paths, write_labels
from bovw.detection.scoring import class_index, evaluate, sought_classes
from bovw.report.scene_pictures import LEGEND, drawn_scene, save_picture
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map
from bovw.support.text import listed
lazy from bovw.report.detection import write_detection_report

_REPORT = "detection_report.pdf"


def test(options: Namespace) -> int:
    """Find objects, and score them where there are annotations. Status 1 if a picture is bad."""
    saved = load_detector(options.model)
    changes = given(options, SEARCH, saved.method.search, f"for a {saved.method.name} model")
    with saved.adjusted(changes, options.jobs) as detector:
        data = read_scenes(options.data, options.split, purpose="test")
        for line in data.summary():
            note(line)
        run = _Test(options, detector, data)
        run.check_outputs()
        return run.scan_pictures() if data.classes is None else run.score_scenes()


class _Test:
    def __init__(self, options: Namespace, detector: BaseDetector, data: SceneSet) -> None:
        self.options, self.detector, self.data = options, detector, data
        self.names = sought_classes(detector, data, options.name)
        #: The one class that is looked for, unless there are several.
        self.name = self.names[0] if len(self.names) == 1 else None
        #: The threshold of each class that is looked for.
        self.shown = detector.shown[[class_index(detector, name) for name in self.names]]
        if options.threshold is not None:
            self.shown[:] = options.threshold
        self.warnings: list[str] = []

    def check_outputs(self) -> None:
        options, data = self.options, self.data
        inputs = scene_inputs(data, options.data, *self.detector.files(options.model))
        if options.result:
            if options.result.suffix.lower() not in result_files.SUFFIXES:
                raise InputError(f"End the name {options.result} with .txt, .csv or .json.")
            inputs.check(result_files.result_paths(options.result, self.names), "-r")
        if options.images:
            inputs.check(self._drawing_paths().values(), "-i")
        if options.labels:
            self.label_paths = label_paths(options.labels, data.scenes)
            inputs.check([options.labels / CLASS_LIST], "--labels")
        if options.report:
            if data.classes is None:
                raise InputError(f"--report needs annotations, and {options.data} has none.")
            import bovw.report.detection  # noqa: F401  a missing library is named before the work

            inputs.check([options.out / _REPORT], "--out")

    def score_scenes(self) -> int:
        options = self.options
        scenes = with_few_negatives(self.data.of_classes(self.names), options.nb_negatives)
        if not scenes:
            sought = listed(self.names)
            raise InputError(f"No scene has {sought}, and -z 0 leaves out the rest; drop -z.")
        evaluation = evaluate(
            self.detector, scenes, self.name, options.threshold, options.overlap, options.jobs
        )
        about = self._about(scenes) | {"unscored": self._unscored()}
        if options.report:
            path = options.out / _REPORT
            command = command_line(["bovw", *options.argv])
            about_data = self.data.summary() + [f"Warning: {words}" for words in self.warnings]
            write_detection_report(path, self.detector, evaluation, self.shown, command, about_data)
            note(f"The report is in {path}")
        self._write(scenes, evaluation.detections)
        print_scores(evaluation, self.shown, about, options.json)
        return 0

    def _warn(self, words: str) -> None:
        """Say something that the report must say too."""
        self.warnings.append(words)
        note(f"warning: {words}")

    def _unscored(self) -> dict[str, int]:
        """The objects of each annotated class that is not looked for."""
        counts: Counter[str] = Counter()
        for scene in self.data.of_classes(self.names):
            sought = scene.selection.labels if scene.selection else {}
            counts.update(item.label for item in scene.annotated if scene.key(item) not in sought)
        if counts and not self.options.name:
            others = listed([f"{label} ({count})" for label, count in counts.most_common()])
            self._warn(f"the figures leave out classes that the model lacks: {others}")
        return dict(counts)

    def scan_pictures(self) -> int:
        """With no score that it could distort, a bad picture does not stop the others."""
        options = self.options
        outcomes = list(parallel_map(self._scan, self.data.scenes, options.jobs, "Scanning scenes"))
        scenes, found = [], []
        for scene, outcome in zip(self.data.scenes, outcomes, strict=True):
            if isinstance(outcome, str):
                note(f"error: {outcome}")
            else:
                scenes.append(scene)
                found.append(outcome)
        self._write(scenes, found)
        shown = [each.above(self.shown) for each in found]
        print_detections(scenes, shown, self.names, self.shown, self._about(scenes), options.json)
        return 1 if len(scenes) < len(outcomes) else 0

    def _scan(self, scene: Scene) -> Detections | str:
        try:
            found = self.detector.detect(scene.path, self.options.threshold, self.options.overlap)
        except InputError as error:
            return str(error)  # without the traceback, which holds the picture
        if self.name is None:
            return found
        return found.of_class(class_index(self.detector, self.name), self.name)

    def _about(self, scenes: list[Scene]) -> dict[str, Any]:
        """The split, and how many pictures the detector was trained on; None if it cannot tell."""
        copies = near_copies = None
        if len(self.detector.fingerprints.digests):
            fingerprints = Fingerprints.of([scene.path for scene in scenes], self.options.jobs)
            exact, near = self.detector.fingerprints.copies_among(
                fingerprints, n_jobs=self.options.jobs
            )
            copies, near_copies = int(exact.sum()), int(near.sum())
        if copies or near_copies:
            self._warn(
                f"training or validation had {copies} of these {len(scenes)} pictures, "
                f"and near copies or the same camera view of {near_copies} more; the detector may "
                "do worse on fresh ones."
            )
        return {"split": self.data.split, "training_copies": copies, "near_copies": near_copies}

    def _write(self, scenes: list[Scene], found: Sequence[Detections]) -> None:
        """The files of -r, --labels and -i."""
        options, data = self.options, self.data
        if options.result:
            result_files.write_results(options.result, scenes, found, data.class_ids(self.names))
            written = [str(path) for path in result_files.result_paths(options.result, self.names)]
            note(f"The detections are in {listed(written, 3)}")
        if options.images and scenes:
            places = self._drawing_paths()
            is_annotated = data.classes is not None

            def draw(index: int) -> None:
                picture = drawn_scene(scenes[index], found[index].above(self.shown), is_annotated)
                save_picture(places[scenes[index].path], picture)

            list(parallel_map(draw, range(len(scenes)), options.jobs, "Drawing scenes"))
            note(f"The drawings are in {options.images}" + (f" ({LEGEND})" if is_annotated else ""))
        # Labels come last: a rerun after any other failure would refuse to replace them.
        if options.labels:
            shown = [each.above(self.shown) for each in found]
            order = data.label_order or self.detector.history.get("label_order", [])
            write_labels(options.labels, self.label_paths, scenes, shown, order)
            note(f"The YOLO label files and {CLASS_LIST} are in {options.labels}")

    def _drawing_paths(self) -> dict[Path, Path]:
        return drawing_paths(self.options.images, [scene.path for scene in self.data.scenes])
