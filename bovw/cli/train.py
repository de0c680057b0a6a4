"""`bovw train` and `bovw evaluate`."""

import json
from argparse import Namespace

import numpy as np

from bovw.cli.console import note
from bovw.cli.inputs import check_writable, chosen_settings, listed_classes, own_dataset
from bovw.cli.results import note_duplicates, paragraph, print_results
from bovw.experiment import own_pictures
from bovw.model_file import load_model, save_model
from bovw.text import pad, printable, width


def train(options: Namespace) -> None:
    """Train on every picture, save the model, and print a cross-validated accuracy."""
    settings, dataset = chosen_settings(options), own_dataset(options.folder)
    groups = dataset.select(listed_classes(options.classes) or range(1, len(dataset.classes) + 1))
    check_writable(options.output, "-o")
    pictures = [picture for name in sorted(groups) for picture in groups[name]]
    training = own_pictures.train_on_all(pictures, settings, options.folds, options.jobs)
    save_model(training.model, options.output)
    note_duplicates(training.duplicates)

    estimate = training.estimate
    by_class = estimate.by_class() if estimate else {}
    facts = {
        "model": str(options.output),
        "classes": list(groups),
        "n_train": len(pictures),
        "accuracy": estimate and float(estimate.correct.mean()),
        "mean_class_accuracy": estimate and float(np.mean(list(by_class.values()))),
        "duplicates": training.duplicates,
    }
    if options.json:
        print(json.dumps(facts))
        return
    column = min(55, max(width(printable(name)) for name in [*groups, "class"]))
    print(f"{pad('class', column)}  pictures  accuracy")
    for name, members in groups.items():
        accuracy = f"{by_class[name]:.0%}" if name in by_class else "-"
        print(f"{pad(printable(name), column)}  {len(members):8}  {accuracy:>8}")
    print()
    if estimate:
        paragraph(
            f"The cross-validated accuracy is {facts['accuracy']:.1%} on {len(estimate.correct)} "
            f"held-out pictures (mean per class: {facts['mean_class_accuracy']:.1%})."
        )
    elif options.folds:
        note("There are too few pictures to estimate the accuracy.")
    print(f"The model, trained on all {len(pictures)} pictures, is in {options.output}")


def evaluate(options: Namespace) -> None:
    """Test a saved model on class folders."""
    model, dataset = load_model(options.model), own_dataset(options.folder)
    write_report = None
    if options.report or options.notes:
        from bovw.cli.reporting import prepare_report

        write_report = prepare_report(options)
    result = own_pictures.evaluate(model, dataset, options.jobs, with_words=bool(write_report))
    if write_report:
        write_report(result, None)
    print_results([result], options)
