"""Training a part model: relabel the positives, mine negatives, solve the SVM, and repeat."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from bovw.data.annotations import Scene
from bovw.data.copies import Fingerprints
from bovw.data.decode import read_image
from bovw.detection.base import FORMAT, BaseDetector
from bovw.detection.checkpoint import FORMAT as CHECKPOINT_FORMAT
from bovw.detection.checkpoint import Checkpoint, stored_held
from bovw.detection.job import Job
from bovw.detection.mirroring import Twins, find_twins, stored_twins
from bovw.detection.parts.detector import PRINTS_FORMAT, PartDetector
from bovw.detection.parts.examples import hard_negatives, latent_positives
from bovw.detection.parts.ffld_file import MAX_SIDE
from bovw.detection.parts.mixture import Component, Part, moves_in_scale, with_mirrors
from bovw.detection.parts.settings import PARTS, PartSettings
from bovw.detection.parts.starting import first_roots, in_three_d, with_parts
from bovw.detection.scoring import chosen_thresholds
from bovw.detection.validation import Split
from bovw.detection.windows.latent_svm import Examples, Solution, objective, solve
from bovw.detection.windows.negatives import Negative, NegativeCache, require_negatives, share_out
from bovw.detection.windows.positives import MAX_OBJECTS, shuffled, training_boxes
from bovw.support.archive import Archive, as_number, as_whole
from bovw.support.errors import InputError
from bovw.support.parallel import parallel_map, single_threaded_libraries
from bovw.support.progress import shown_by, stage

#: Of each component, from one scene.
_MOST_NEGATIVES = 50
#: Scenes with the class make up this number, if those without it do not.
_FEWEST_BACKGROUNDS = 50
_FEW_OBJECTS = 1000
#: Mining has converged when fresh negatives raise the objective by less than this share.
_SETTLED = 0.03


def train_parts(
    scenes: Sequence[Scene],
    name: str,
    settings: PartSettings | None = None,
    n_jobs: int | None = -1,
    start: PartDetector | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    twins: Twins | None = None,
    validation: Sequence[Scene] = (),
) -> PartDetector:
    """Learn to find the objects of `scenes`, from nothing or onward from `start`.

    Each round is saved to `checkpoint`, and the same call goes on from there. `twins` stands in for
    `find_twins(scenes)`. The `validation` scenes, or else held-out ones, choose its threshold.
    """
    settings = (settings or PartSettings()).checked()
    with single_threaded_libraries():
        fingerprints = Fingerprints.of([scene.path for scene in scenes], n_jobs)
        split = Split.choose(scenes, validation, fingerprints, settings.validation, settings.seed)
        trainer = _Trainer(scenes, split, name, settings, n_jobs)
        if settings.mirror == "auto":
            trainer.twins = find_twins(scenes, n_jobs) if twins is None else twins
        detector = trainer.run(list(start.components) if start else [], checkpoint)
    if start:  # what the model has learned from its earlier pictures stays in it
        fingerprints = start.fingerprints + fingerprints
    return replace(detector, fingerprints=split.seen(fingerprints, n_jobs))


class PartJob(Job):
    """With the option `model`, it goes on from that file."""

    mirror_anyway = "pair"

    def train(
        self, scenes: list[Scene], validation: list[Scene], name: str | None, twins: Twins | None
    ) -> BaseDetector:
        model = self.options["model"]
        start = PartDetector.load(model) if model else None
        detector = train_parts(
            scenes,
            name or "",
            self.settings,
            self.n_jobs,
            start,
            self.checkpoint,
            twins,
            validation,
        )
        detector.save(self.result)
        self.checkpoint.unlink()
        return detector

    def inputs(self) -> list[Path]:
        return PartDetector.files(self.options["model"]) if self.options["model"] else []

    def outputs(self) -> dict[Path, str | None]:
        model, beside = PartDetector.files(self.result)
        return {model: FORMAT, beside: PRINTS_FORMAT, self.checkpoint: CHECKPOINT_FORMAT}

    def remarks(self, history: dict[str, Any]) -> list[str]:
        count = history["left_out"]
        return [f"Left out {count} whose size or shape no window matches."] if count else []


def _come_in_pairs(components: Sequence[Component]) -> bool:
    firsts, seconds = components[::2], components[1::2]
    return len(firsts) == len(seconds) and all(map(Component.mirrors, seconds, firsts, strict=True))


class _Trainer:
    def __init__(
        self,
        scenes: Sequence[Scene],
        split: Split,
        name: str,
        settings: PartSettings,
        n_jobs: int | None,
    ) -> None:
        self.name, self.settings, self.n_jobs = name, settings, n_jobs
        self.all_scenes, self.split = scenes, split
        self.twins: Twins = []
        #: One of each mirrored pair, or each component without mirroring; and its negatives.
        self.components: list[Component] = []
        self.caches: list[NegativeCache] = []
        self.next_scene = self.n_placed = 0
        self._learn_from(split.training)

    def _learn_from(self, scenes: Sequence[Scene]) -> None:
        settings = self.settings
        self.scenes = shuffled(scenes, settings.seed)
        counts = np.array([(~scene.difficult).sum() for scene in self.scenes], int)
        chosen = (counts > 0) & (counts.cumsum() - counts < MAX_OBJECTS)
        self.with_objects = [self.scenes[n] for n in np.flatnonzero(chosen)]
        # Near an object, windows that hold some of its parts make misleading negatives.
        self.backgrounds = [scene for scene in self.scenes if not scene.objects]
        others = [scene for scene in self.scenes if scene.objects and not scene.is_crop]
        self.backgrounds += others[: max(_FEWEST_BACKGROUNDS - len(self.backgrounds), 0)]
        self.boxes = training_boxes(self.with_objects, self.name)
        #: Few objects are each seen at scales between the pyramid's, and the views share its cost.
        self.views = 3 if len(self.boxes) <= _FEW_OBJECTS else 1
        self.costs = settings.C, settings.J / self.views

    def run(self, start: list[Component], path: str | os.PathLike[str] | None) -> PartDetector:
        settings = self.settings
        self.is_3d = settings.three_d or moves_in_scale(start)
        self.starts_in_pairs = _come_in_pairs(start)
        if settings.mirror == "pair" and not self.starts_in_pairs:
            raise InputError(
                "--mirror pair goes on only from a model in which each component is followed by "
                "its mirror image; drop it, or drop -m."
            )
        distinct = start[::2] if self.starts_in_pairs else start
        origin = hashlib.sha256(b"".join(c.vector().tobytes() for c in distinct)).hexdigest()
        scenes = shuffled(self.all_scenes, settings.seed)
        checkpoint = Checkpoint(path, scenes, settings, method=PARTS.name, model=origin)
        done = 0
        if checkpoint.is_resumable():
            with stage("Resuming from the checkpoint"), checkpoint.reading() as archive:
                done = self._restore(archive)
        elif start:
            self._begin(start[:: self.facings])
        else:
            examples = self.with_objects, self.backgrounds, self.boxes
            self._begin(first_roots(*examples, settings, self.in_pairs, self.n_jobs))
        without_parts = 0 if start else settings.relabel // 2
        total = without_parts + settings.relabel
        for number in range(done, total):
            if number == without_parts:
                self._begin([c if c.parts else with_parts(c) for c in self.components])
            kind = "roots" if number < without_parts else "parts"
            self._round(f"Round {number + 1} of {total}, {kind}", number, number == total - 1)
            self._save(checkpoint, number + 1)
        thresholds, facts = chosen_thresholds(self._detector(), self.split.validation, self.n_jobs)
        if self.split.held:
            self._learn_from(self.all_scenes)
            self._round("With the held-out scenes", total, is_last=True)
        left_out = len(self.boxes) - self.n_placed
        counts = {"scenes": len(self.scenes), "objects": self.n_placed, "left_out": left_out}
        decided = replace(settings, three_d=self.is_3d, mirror="pair" if self.in_pairs else "none")
        twins = {"twins": self.twins} if self.twins else {}
        history = counts | facts | decided.values() | twins
        return replace(self._detector(), history=history, thresholds=thresholds)

    @property
    def in_pairs(self) -> bool:
        """Whether each component is scanned with its mirror image."""
        return self.settings.mirror != "none" and self.starts_in_pairs and not self.twins

    @property
    def facings(self) -> int:
        """The detector's components for each one that is trained."""
        return 2 if self.in_pairs else 1

    def _begin(self, components: list[Component]) -> None:
        self.components = components
        self.caches = [NegativeCache(self.settings.cache) for _ in components]

    def _detector(self) -> PartDetector:
        components = [in_three_d(c) if self.is_3d else c for c in self.components]
        components = with_mirrors(components) if self.in_pairs else components
        return PartDetector(self.name, components, self.settings.interval, self.settings.padding)

    def _round(self, title: str, number: int, is_last: bool) -> None:
        """Mine every scene, as far as the passes allow. The last round goes on until settled."""
        rng = np.random.default_rng([self.settings.seed, number])
        positives = self._relabel(f"{title}: objects")
        unseen = len(self.backgrounds)
        with stage(f"{title}: mining", unseen) as advance, shown_by(None):
            for _ in range(self.settings.datamine):
                seen = self._mine(unseen or len(self.backgrounds))
                before = self._loss(positives)
                problems = self._problems(positives)
                solutions = solve(problems, *self.costs, rng)
                after = objective(problems, solutions, *self.costs)
                for n, solution in enumerate(solutions):
                    self.components[n] = self.components[n].with_vector(*solution)
                    self.caches[n].rescore(*solution)
                advance(min(seen, unseen))
                unseen = max(unseen - seen, 0)
                if not unseen and (not is_last or before < (1 + _SETTLED) * after):
                    break

    def _problems(self, positives: list[np.ndarray]) -> list[Examples]:
        together = zip(positives, self.caches, self.components, strict=True)
        return [Examples(own, cache.rows, len(c.parts)) for own, cache, c in together]

    def _loss(self, positives: list[np.ndarray]) -> float:
        require_negatives(self.caches)
        current = [Solution(c.vector(), c.bias) for c in self.components]
        return objective(self._problems(positives), current, *self.costs)

    def _relabel(self, title: str) -> list[np.ndarray]:
        """Each component's positives. A component that wins none is dropped."""
        detector = self._detector()
        overlap = self.settings.overlap

        def place(scene: Scene) -> list[tuple[int, np.ndarray]]:
            image = read_image(scene.path, colour=True)
            objects = scene.boxes[~scene.difficult]
            found = []
            for zoom in 2 ** (np.arange(self.views) / self.views / detector.interval):
                search = detector.search(cv2.resize(image, None, None, zoom, zoom))
                found += latent_positives(search, objects * zoom, overlap, self.facings)
            return found

        by_scene = parallel_map(place, self.with_objects, self.n_jobs, title)
        found = [positive for own in by_scene for positive in own]
        if not found:
            side = 8 * min(np.prod(c.root.shape[:2]) for c in self.components) ** 0.5
            raise InputError(
                f"No window overlaps any {self.name} by {overlap:g}. A part model needs objects of "
                f"about {side:.0f} pixels or more; use --method hog, or enlarge the pictures."
            )
        self.n_placed = ceil(len(found) / self.views)
        alive = sorted({pair for pair, _ in found})
        self.components = [self.components[n] for n in alive]
        self.caches = [self.caches[n] for n in alive]
        return [np.array([vector for pair, vector in found if pair == n]) for n in alive]

    def _mine(self, count: int) -> int:
        """Scan up to `count` more scenes, until the model is worth renewing. Returns how many."""
        detector = self._detector()
        is_fresh = not all(map(len, self.caches))
        threshold = -np.inf if is_fresh else -1

        def scan(number: int) -> list[Negative]:
            scene = self.backgrounds[number]
            search = detector.search(read_image(scene.path, colour=True))
            return hard_negatives(search, scene, number, threshold, _MOST_NEGATIVES, self.facings)

        numbers = [(self.next_scene + n) % len(self.backgrounds) for n in range(count)]
        seen = 0
        taken = np.zeros(len(self.caches), int)
        enough = self.settings.cache // (5 if is_fresh else 2)
        with closing(parallel_map(scan, numbers, self.n_jobs)) as scans:
            for found in scans:
                share_out(found, self.caches)
                taken += np.bincount([n.component for n in found], minlength=len(taken))
                seen += 1
                if taken.max() >= enough and all(map(len, self.caches)):
                    break
        self.next_scene += seen
        return seen

    def _save(self, checkpoint: Checkpoint, done: int) -> None:
        shapes, arrays = [], {}
        for n, (component, cache) in enumerate(zip(self.components, self.caches, strict=True)):
            parts = [[part.weights.shape, part.anchor] for part in component.parts]
            shapes.append({"root": component.root.shape, "parts": parts, "bias": component.bias})
            arrays[f"{n}.vector"] = component.vector()
            arrays |= cache.arrays(str(n))
        progress = {"rounds": done, "next_scene": self.next_scene, "placed": self.n_placed}
        choices = {"components": shapes, "twins": self.twins, "held": self.split.held}
        checkpoint.save(progress | choices, arrays)

    def _restore(self, archive: Archive) -> int:
        header = archive.header
        self.twins = stored_twins(header)
        held = stored_held(archive, len(self.all_scenes)) or []  # older runs held nothing out
        if held != self.split.held:
            self.split = Split.of(self.all_scenes, held)
            self._learn_from(self.split.training)
        for n, facts in enumerate(header["components"]):
            blank = _blank_component(facts)
            length = blank.root.size + sum(part.weights.size + 6 for part in blank.parts)
            vector = archive.array(f"{n}.vector", length)
            self.components.append(blank.with_vector(vector, as_number(facts["bias"])))
            self.caches.append(NegativeCache(self.settings.cache))
            self.caches[n].restore(archive, str(n), length)
        if not self.components:
            raise ValueError("there is no component")
        self.next_scene = as_whole(header["next_scene"], 0)
        self.n_placed = as_whole(header["placed"], 0)
        return as_whole(header["rounds"], 0, 2 * self.settings.relabel)


def _blank_component(facts: dict[str, Any]) -> Component:
    """One with the shapes and anchors in a checkpoint's header."""

    def blank(shape: list[int]) -> np.ndarray:
        rows, columns, _ = (as_whole(side, 1, MAX_SIDE) for side in shape)
        return np.empty((rows, columns, 32))

    parts = []
    for shape, anchor in facts["parts"]:
        x, y = (as_whole(offset, -2 * MAX_SIDE, 2 * MAX_SIDE) for offset in anchor)
        parts.append(Part(blank(shape), (x, y), np.empty(6)))
    return Component(blank(facts["root"]), parts, 0)
