"""`bovw evaluate`."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bovw.classification import validation
from bovw.classification.metrics import Curves
from bovw.classification.model import Model
from bovw.classification.model_file import load_model
from bovw.cli.console import note
from bovw.cli.inputs import given_files, model_class, note_reading, own_dataset
from bovw.cli.outputs import check_output
from bovw.cli.results import check_matrix_file, paragraph, print_results, print_table
from bovw.data.dataset import Dataset, Picture
from bovw.data.split_names import TEST
from bovw.support.errors import InputError
lazy from bovw.cli.reporting import prepare_report
lazy from bovw.report.charts import curves_chart
lazy from bovw.report.drawing import save_pngs


def evaluate(options: Namespace) -> None:
    """Test a saved model on labelled pictures."""
    model = load_model(options.model)
    has_one_class = len(model.names) == 1
    dataset = own_dataset(options.folder, TEST, options.split, has_one_class, model.names)
    name = None if options.name is None else model_class(model.names, options.name)
    if has_one_class:
        return _evaluate_novelty(options, model, dataset)
    test = validation.pictures_to_test(model, dataset)
    note_reading(dataset, test)
    check_matrix_file(options, model.names, max(Counter(p.label for p in test).values()))
    draw = None if name is None else _prepare_curves(options, test, name)
    write_report = None
    if options.report or options.notes:
        write_report = prepare_report(options, test)
    result = validation.evaluate(model, dataset.title, test, options.jobs, bool(write_report))
    if name is not None and draw:
        column = model.names.index(name)
        probabilities = model.calibration.probabilities(result.scores)[:, column]
        curves = Curves.of(name, "probability", probabilities, result.truth == column)
        result = replace(result, curves=curves)
        draw(curves)
    if write_report:
        write_report(result, None)
    print_results([result], options)


def _prepare_curves(options: Namespace, test: list[Picture], name: str) -> Callable[[Curves], None]:
    """Check the pictures and the file before any long work. Returns what draws the curves."""
    if len({picture.label == name for picture in test}) < 2:
        raise InputError(f"--class needs test pictures of {name} and of another class; add some.")
    path = options.out / "curves.png"
    check_output(path, "--out", [*given_files(options), *(picture.source for picture in test)])

    def draw(curves: Curves) -> None:
        save_pngs({path: curves_chart(curves)})
        note(f"The ROC and precision-recall curves are in {path}")

    return draw


def _evaluate_novelty(options: Namespace, model: Model, dataset: Dataset) -> None:
    """A model of one class: the share of each folder, whatever its name, that is unknown."""
    if options.report or options.notes:
        raise InputError("A model of one class has no report; use --class for its curves.")
    (known,) = model.names
    test = [
        picture._replace(label=dataset.label_of(folder, [known]) or folder)
        for folder, pictures in dataset.select(range(1, len(dataset.classes) + 1), 1).items()
        for picture in pictures
    ]
    note_reading(dataset, test)
    draw = None if options.name is None else _prepare_curves(options, test, known)
    answers = model.answers([picture.source for picture in test], options.jobs)
    sizes = Counter(picture.label for picture in test)
    unknown = Counter(p.label for p, answer in zip(test, answers, strict=True) if answer.unknown)
    curves = None
    if known in sizes and len(sizes) > 1:
        novelty, is_other = [a.novelty for a in answers], [p.label != known for p in test]
        curves = Curves.of(f"all but {known}", "novelty", np.array(novelty), np.array(is_other))
        if draw:
            draw(curves)
    shares = {name: {"support": n, "unknown": unknown[name] / n} for name, n in sizes.items()}
    if options.json:
        facts = {"data": dataset.title, "classes": [known], "n_test": len(test), "by_class": shares}
        print(json.dumps(facts | {"against_rest": curves and curves.summary()}))
        return
    paragraph(f"The model knows only {known}, and should call everything else unknown.")
    print()
    rows = {name: [own["support"], f"{own['unknown']:.1%}"] for name, own in shares.items()}
    print_table(["pictures", "unknown"], rows)
    if curves:
        print()
        paragraph(*curves.in_words())
