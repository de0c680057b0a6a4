"""Testing a model of one class, which should call every other picture unknown."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from bovw.classification.metrics import RocCurves
from bovw.classification.model import Model
from bovw.data.dataset import Dataset, Picture


@dataclass(frozen=True)
class OneClassResult:
    """How many pictures of each folder a model of one class called unknown."""

    #: The name of the data set, and of the model's class.
    title: str
    known: str
    #: For each folder, the count of its pictures (`support`) and the share that is `unknown`.
    by_class: dict[str, dict[str, Any]]
    #: How well novelty tells the other folders from the known class, if both have pictures.
    curves: RocCurves | None

    def in_words(self) -> str:
        """What the model should do, as a sentence."""
        return f"The model knows only {self.known}, and should call everything else unknown."

    def summary(self) -> dict[str, Any]:
        """The result as plain data for JSON."""
        return {
            "data": self.title,
            "classes": [self.known],
            "n_test": sum(figures["support"] for figures in self.by_class.values()),
            "by_class": self.by_class,
            "against_rest": self.curves.summary() if self.curves else None,
        }


def pictures_of_any_class(model: Model, dataset: Dataset) -> list[Picture]:
    """Every picture of `dataset`. The known class's label is spelt as the model spells it."""
    all_classes = range(1, len(dataset.classes) + 1)
    test = []
    for folder, pictures in dataset.select(all_classes, fewest=1).items():
        label = dataset.label_of(folder, model.names) or folder
        test += [picture._replace(label=label) for picture in pictures]
    return test


def evaluate_one_class(
    model: Model, title: str, test: list[Picture], n_jobs: int | None
) -> OneClassResult:
    """Test a model of one class on these pictures, whatever their labels are."""
    (known,) = model.names
    predictions = model.predict([picture.source for picture in test], n_jobs)
    sizes = Counter(picture.label for picture in test)
    n_unknown: Counter[str] = Counter()
    for picture, prediction in zip(test, predictions, strict=True):
        if prediction.unknown:
            n_unknown[picture.label] += 1
    by_class = {
        name: {"support": size, "unknown": n_unknown[name] / size} for name, size in sizes.items()
    }
    curves = None
    if known in sizes and len(sizes) > 1:
        novelties = np.array([prediction.novelty for prediction in predictions])
        is_other = np.array([picture.label != known for picture in test])
        curves = RocCurves.of(f"all but {known}", "novelty", novelties, is_other)
    return OneClassResult(title, known, by_class, curves)
