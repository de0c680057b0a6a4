"""`bovw predict`: an answer for each picture, printed as soon as it is known."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

import numpy as np

from bovw.classification.model import Answer, Model
from bovw.classification.model_file import load_model
from bovw.cli.console import Failures, json_lines, note, print_as_utf8
from bovw.data.folders import pictures_at
from bovw.support.errors import InputError
from bovw.support.progress import shown_by
from bovw.support.tables import csv_line
from bovw.support.text import pad, printable, width

Row = dict[str, Any]


def predict(options: Namespace) -> int:
    """Classify files and folders. The status is 1 if any picture got no answer."""
    model, failures = load_model(options.model), Failures()
    top = min(options.top or (len(model.svms) if options.json else 3), len(model.svms))
    paths = pictures_at(options.paths, failures.add)
    if model.novelty.cut is None:
        note(
            "warning: this model is older or had too few pictures, so only featureless ones are "
            "unknown; train it again."
        )

    def rows(answers: Iterable[Answer | InputError]) -> Iterator[Row]:
        for path, answer in zip(paths, answers, strict=True):
            if isinstance(answer, InputError):
                failures.add(answer)
            else:
                yield {"path": str(path), **_row(model, answer, top, options.threshold)}

    # The answers are the progress; a bar would be drawn across them.
    with shown_by(None), closing(model.stream(paths, options.jobs)) as answers:
        if options.json:
            lines = json_lines("predictions", rows(answers), failures)
        elif options.csv:
            lines = _csv(rows(answers), top)
        else:
            lines = _table(rows(answers), model.names)
        for line in lines:
            print(line, flush=True)
    return 1 if failures else 0


def _row(model: Model, answer: Answer, top: int, threshold: float | None) -> Row:
    scores = answer.scores
    probabilities = model.calibration.probabilities(scores[None])[0]
    ranked = {str(model.svms[i].label): i for i in np.argsort(-scores, kind="stable")[:top]}
    unsure = threshold is not None and bool(answer.unknown or probabilities.max() < threshold)
    return {
        "label": "unsure" if unsure else next(iter(ranked)),
        "unsure": unsure,
        "novelty": float(answer.novelty),
        "unknown": bool(answer.unknown),
        "scores": {name: float(scores[index]) for name, index in ranked.items()},
        "probabilities": {name: float(probabilities[index]) for name, index in ranked.items()},
    }


def _csv(answers: Iterable[Row], top: int) -> Iterator[str]:
    print_as_utf8()
    columns = (f"{kind}_{n + 1}" for n in range(top) for kind in ("class", "probability", "score"))
    yield csv_line(["path", "label", *columns, "novelty", "unknown"])
    for answer in answers:
        cells = [answer["path"], answer["label"]]
        for name, score in answer["scores"].items():
            cells += [name, round(answer["probabilities"][name], 4), round(score, 4)]
        yield csv_line([*cells, round(answer["novelty"], 4), json.dumps(answer["unknown"])])


def _table(answers: Iterable[Row], classes: list[str]) -> Iterator[str]:
    column = min(20, max(width(name) for name in [*classes, "unsure"]))
    has_rivals = len(classes) > 1  # or else probability and score say nothing
    for number, answer in enumerate(answers):
        if not number:
            heads = ("  probability  score", "  (runners-up)") if has_rivals else ("", "")
            yield f"{pad('label', column)}{heads[0]}  novelty  unknown  path{heads[1]}"
        ranked = list(answer["probabilities"].items())
        others = ", ".join(f"{name} {p:.0%}" for name, p in ranked[not answer["unsure"] :])
        line = pad(answer["label"], max(column, width(answer["label"])))
        if has_rivals:
            line += f"  {ranked[0][1]:11.1%}  {max(answer['scores'].values()):5.2f}"
        unknown = "yes" if answer["unknown"] else "no"
        line += f"  {answer['novelty']:7.2f}  {unknown:7}  {answer['path']}"
        yield printable(f"{line}  ({others})" if others and has_rivals else line)
