"""`bovw train` and `bovw evaluate`."""

import json
from argparse import Namespace
from collections import Counter

import numpy as np

from bovw.classification import validation
from bovw.classification.model import Model
from bovw.classification.model_file import load_model, save_model
from bovw.classification.result import leaving_out
from bovw.cli.console import note
from bovw.cli.inputs import chosen_settings, given_files, listed_classes, own_dataset
from bovw.cli.outputs import check_output
from bovw.cli.results import check_matrix_file, note_duplicates, paragraph, print_results
from bovw.data.folders import is_picture
from bovw.data.split_names import TEST, TRAIN
from bovw.support.errors import InputError
from bovw.support.text import counted, pad, printable, width


def train(options: Namespace) -> None:
    """Train on every picture, save the model, and print a cross-validated accuracy."""
    settings, dataset = (
        chosen_settings(options, "auto"),
        own_dataset(options.folder, TRAIN, options.split),
    )
    classes = dataset.select(listed_classes(options.classes) or range(1, len(dataset.classes) + 1))
    pictures = [picture for name in sorted(classes) for picture in classes[name]]
    check_output(options.output, "-o", [*given_files(options), *(p.source for p in pictures)])
    if options.output.is_file() and is_picture(options.output):
        raise InputError(f"{options.output} is a picture; give -o a name such as model.npz.")
    saved = []

    def keep(model: Model) -> None:
        save_model(model, options.output)
        saved.append(options.output)

    try:
        training = validation.train_on_all(pictures, settings, options.folds, options.jobs, keep)
    except KeyboardInterrupt:
        if saved:
            note(f"The model is whole, and is in {options.output}; only its estimate is missing.")
        raise
    note_duplicates(training.duplicates)

    estimate = training.estimate
    by_class = (
        {sorted(classes)[c]: rate for c, rate in estimate.by_class().items()} if estimate else {}
    )
    distinct = Counter(pictures[first].label for first in np.unique(training.groups))
    untested = [name for name in classes if name not in by_class]
    facts = {
        "model": str(options.output),
        "split": dataset.split,
        "classes": list(classes),
        "n_train": len(pictures),
        "near_copies": len(pictures) - distinct.total(),
        "accuracy": estimate and estimate.accuracy(),
        "mean_class_accuracy": estimate and float(np.mean(list(by_class.values()))),
        "findings": training.model.findings,
        "untested_classes": untested,
        "duplicates": training.duplicates,
    }
    if options.json:
        print(json.dumps(facts))
        return
    column = min(45, max(width(printable(name)) for name in [*classes, "class"]))
    print(f"{pad('class', column)}  pictures  distinct  accuracy")
    for name, members in classes.items():
        accuracy = f"{by_class[name]:.0%}" if name in by_class else "-"
        print(
            f"{pad(printable(name), column)}  {len(members):8}  {distinct[name]:8}  {accuracy:>8}"
        )
    print()
    if training.model.findings:
        paragraph(f"In these pictures, {training.model.findings}.")
    if facts["near_copies"]:
        paragraph(
            f"Copies and near copies of other pictures make up {facts['near_copies']} of the "
            f"{len(pictures)}. All are trained on, but none is tested against its own copies, "
            "and each group counts once in the accuracy."
        )
    if estimate:
        paragraph(
            f"The cross-validated accuracy is {facts['accuracy']:.1%} on "
            f"{counted(len(estimate.correct), 'held-out picture')} (mean per class: "
            f"{facts['mean_class_accuracy']:.1%}){leaving_out(untested)}."
        )
    elif options.folds:
        note("There are too few distinct pictures to estimate the accuracy; add other views.")
    print(f"The model, trained on all {len(pictures)} pictures, is in {options.output}")


def evaluate(options: Namespace) -> None:
    """Test a saved model on class folders."""
    model, dataset = load_model(options.model), own_dataset(options.folder, TEST, options.split)
    test = validation.pictures_to_test(model, dataset)
    most = max(Counter(picture.label for picture in test).values())
    check_matrix_file(options, model.names, most)
    write_report = None
    if options.report or options.notes:
        from bovw.cli.reporting import prepare_report

        write_report = prepare_report(options, test)
    result = validation.evaluate(model, dataset.title, test, options.jobs, bool(write_report))
    if write_report:
        write_report(result, None)
    print_results([result], options)
