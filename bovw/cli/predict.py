"""`bovw predict`, which prints each picture's prediction as soon as it is known.

A score is the output of one class's SVM. Novelty measures how unlike the training pictures a
picture is, and a picture with too much of it is "unknown" (classification/novelty.py).
"""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from bovw.api.prediction import UNSURE, prediction_record, warn_if_unknown_is_weak
from bovw.classification.model import Prediction
from bovw.classification.model_file import load_model
from bovw.cli.console import Failures, json_lines, print_as_utf8
from bovw.cli.table import table_line
from bovw.data.folders import pictures_at
from bovw.support.errors import InputError
from bovw.support.progress import shown_by
from bovw.support.tables import csv_line
from bovw.support.text import printable, width

#: What `prediction_record` gives, with the picture's path.
type Record = dict[str, Any]

_CLASSES_SHOWN = 3
#: A longer label pushes the rest of its own line to the right.
_LABEL_COLUMN = 20


def predict(options: Namespace) -> int:
    """Classify files and folders. The status is 1 if any picture got no answer."""
    model = load_model(options.model)
    failures = Failures()
    paths = pictures_at(options.paths, failures.add)
    warn_if_unknown_is_weak(model)
    n_classes = len(model.classes)
    usual_top = n_classes if options.json else _CLASSES_SHOWN
    top = min(options.top or usual_top, n_classes)

    def records(outcomes: Iterable[Prediction | InputError]) -> Iterator[Record]:
        for path, outcome in zip(paths, outcomes, strict=True):
            if isinstance(outcome, InputError):
                failures.add(outcome)
            else:
                record = prediction_record(model, outcome, top, options.threshold)
                yield {"path": str(path)} | record

    # No progress bar is shown, since it would be drawn across the lines as they are printed.
    with shown_by(None), closing(model.predict_each(paths, options.jobs)) as outcomes:
        if options.json:
            lines = json_lines("predictions", records(outcomes), failures)
        elif options.csv:
            lines = _csv_lines(records(outcomes), top)
        else:
            lines = _table_lines(records(outcomes), model.names)
        for line in lines:
            print(line, flush=True)
    return 1 if failures else 0


def _csv_lines(records: Iterable[Record], top: int) -> Iterator[str]:
    print_as_utf8()
    headings = ["path", "label"]
    for rank in range(1, top + 1):
        headings += [f"class_{rank}", f"probability_{rank}", f"score_{rank}"]
    yield csv_line([*headings, "novelty", "unknown"])
    for record in records:
        cells = [record["path"], record["label"]]
        for name, score in record["scores"].items():
            cells += [name, round(record["probabilities"][name], 4), round(score, 4)]
        yield csv_line([*cells, round(record["novelty"], 4), json.dumps(record["unknown"])])


def _table_lines(records: Iterable[Record], classes: list[str]) -> Iterator[str]:
    has_several_classes = len(classes) > 1  # or else probability and score say nothing
    if has_several_classes:
        headings = ["label", "probability", "score", "novelty", "unknown", "path  (runners-up)"]
        alignment = "<>>><<"
    else:
        headings = ["label", "novelty", "unknown", "path"]
        alignment = "<><<"
    label_width = min(_LABEL_COLUMN, max(width(printable(name)) for name in [*classes, UNSURE]))
    other_widths = [len(heading) for heading in headings[1:]]

    for number, record in enumerate(records):
        if number == 0:  # so there are no headings if no picture could be read
            yield table_line(headings, [label_width, *other_widths], alignment)
        cells = [record["label"]]
        path = record["path"]
        if has_several_classes:
            cells.append(f"{max(record['probabilities'].values()):.1%}")
            cells.append(f"{max(record['scores'].values()):.2f}")
            path += _runners_up(record)
        cells += [f"{record['novelty']:.2f}", "yes" if record["unknown"] else "no", path]
        own_width = max(label_width, width(printable(record["label"])))
        yield table_line(cells, [own_width, *other_widths], alignment)


def _runners_up(record: Record) -> str:
    """The classes that the label does not name, such as "  (dog 12%, fox 3%)"."""
    ranked = list(record["probabilities"].items())
    if not record["unsure"]:
        ranked = ranked[1:]
    if not ranked:
        return ""
    return "  (" + ", ".join(f"{name} {probability:.0%}" for name, probability in ranked) + ")"
