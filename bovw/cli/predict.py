"""`bovw predict`: an answer for each picture, printed as soon as it is known."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from bovw.classification.model import Model
from bovw.classification.model_file import load_model
from bovw.cli.console import note
from bovw.data.folders import find_pictures
from bovw.support.errors import InputError
from bovw.support.progress import shown_by
from bovw.support.tables import csv_line
from bovw.support.text import pad, printable, width

Answer = dict[str, Any]


def predict(options: Namespace) -> int:
    """Classify files and folders. The status is 1 if any picture got no answer."""
    model = load_model(options.model)
    top = min(options.top or (len(model.svms) if options.json else 3), len(model.svms))
    failures: list[str] = []

    def fail(error: InputError) -> None:
        failures.append(str(error))
        note(f"error: {error}")

    paths = [picture for path in options.paths for picture in _pictures(path, fail)]

    def answers(scored: Iterable[Any]) -> Iterator[Answer]:
        for path, scores in zip(paths, scored, strict=True):
            if isinstance(scores, InputError):
                fail(scores)
            else:
                yield {"path": str(path), **_answer(model, scores.scores, top, options.threshold)}

    # The answers are the progress; a bar would be drawn across them.
    with shown_by(None), closing(model.stream(paths, options.jobs)) as scored:
        if options.json:
            lines = _json(answers(scored), failures)
        elif options.csv:
            lines = _csv(answers(scored), top)
        else:
            lines = _table(answers(scored), model.names)
        for line in lines:
            print(line, flush=True)
    return 1 if failures else 0


def _pictures(path: Path, fail: Callable[[InputError], None]) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = list(find_pictures(path, fail))
    if not found:
        fail(InputError(f"{path} holds no pictures; check the path."))
    return found


def _answer(model: Model, scores: np.ndarray, top: int, threshold: float) -> Answer:
    probabilities = model.calibration.probabilities(scores[None])[0]
    ranked = {str(model.svms[i].label): i for i in np.argsort(-scores, kind="stable")[:top]}
    unsure = bool(probabilities.max() < threshold)
    return {
        "label": "unsure" if unsure else next(iter(ranked)),
        "unsure": unsure,
        "scores": {name: float(scores[index]) for name, index in ranked.items()},
        "probabilities": {name: float(probabilities[index]) for name, index in ranked.items()},
    }


def _json(answers: Iterable[Answer], failures: list[str]) -> Iterator[str]:
    yield '{"predictions": ['
    for number, answer in enumerate(answers):
        yield ("," if number else " ") + json.dumps(answer)
    yield f'], "errors": {json.dumps(failures)}}}'


def _csv(answers: Iterable[Answer], top: int) -> Iterator[str]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file, whatever the console's code page is
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    columns = (f"{kind}_{n + 1}" for n in range(top) for kind in ("class", "probability", "score"))
    yield csv_line(["path", "label", *columns])
    for answer in answers:
        cells = [answer["path"], answer["label"]]
        for name, score in answer["scores"].items():
            cells += [name, round(answer["probabilities"][name], 4), round(score, 4)]
        yield csv_line(cells)


def _table(answers: Iterable[Answer], classes: list[str]) -> Iterator[str]:
    column = min(20, max(width(name) for name in [*classes, "unsure"]))
    for number, answer in enumerate(answers):
        if not number:
            yield f"{pad('label', column)}  probability  score  path  (runners-up)"
        score = max(answer["scores"].values())
        ranked = list(answer["probabilities"].items())
        others = ", ".join(f"{name} {p:.0%}" for name, p in ranked[not answer["unsure"] :])
        label = pad(answer["label"], max(column, width(answer["label"])))
        line = f"{label}  {ranked[0][1]:11.1%}  {score:5.2f}  {answer['path']}"
        yield printable(f"{line}  ({others})" if others else line)
