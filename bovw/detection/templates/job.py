"""Training templates into a file."""

from dataclasses import replace

from bovw.data.annotations import Scene
from bovw.detection.base import BaseDetector
from bovw.detection.job import Job
from bovw.detection.mirroring import Twins
from bovw.detection.templates.training import train_detector, tune_c


class TemplateJob(Job):
    """With the option `tune`, it chooses C first."""

    def train(self, scenes: list[Scene], names: list[str], twins: Twins | None) -> BaseDetector:
        settings = self.settings
        facts = {}
        if self.options["tune"]:
            by_c = tune_c(scenes, names[0], settings, self.n_jobs, twins)
            facts["validation_ap"] = by_c
            settings = replace(settings, C=max(by_c, key=by_c.__getitem__))
            for C, ap in by_c.items():
                self.say(
                    f"C = {C:<7g} validation AP {ap:.3f}{'  <- best' if C == settings.C else ''}"
                )
        detector = train_detector(scenes, names[0], settings, self.n_jobs, twins)
        detector.save(self.result)
        return replace(detector, history=facts | detector.history)
