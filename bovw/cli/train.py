"""`bovw train`, which takes the steps of `bovw.train`, saves the model and prints the estimate.

The estimate is the model's accuracy on new pictures, as cross-validation predicts it.
"""

import json
from argparse import Namespace

from bovw.api.training import TrainingJob, prepare_training, warn_of_training
from bovw.classification.estimate import train_and_estimate
from bovw.classification.model import Model
from bovw.classification.model_file import FORMAT, save_model
from bovw.classification.novelty import FALSE_ALARMS
from bovw.classification.training_outcome import TrainingOutcome
from bovw.cli.console import note
from bovw.cli.inputs import given_files, listed_classes, typed_settings
from bovw.cli.outputs import check_output
from bovw.cli.results import paragraph, print_by_class
from bovw.cli.table import print_table
from bovw.support.errors import InputError
from bovw.support.progress import stage
lazy from bovw.cli.reporting import check_report, typed_command, write_report
lazy from bovw.report.document import report_files
lazy from bovw.report.notes import Notes
lazy from bovw.report.training import make_training_report


def train(options: Namespace) -> None:
    """Train on every picture, save the model, and print a cross-validated accuracy."""
    job = prepare_training(
        options.folder,
        listed_classes(options.classes),
        options.split,
        options.preset,
        options.config,
        typed_settings(options),
    )
    inputs = [*given_files(options), *(picture.source for picture in job.pictures)]
    check_output(options.output, "-o", inputs, FORMAT)
    notes = _check_report(options, job) if options.report or options.notes else None

    outcome = _train_and_save(options, job)
    warn_of_training(outcome, options.folds)

    if notes is not None and not outcome.held_out:
        note("Without an estimate there is no report.")
    elif notes is not None:
        with stage("Writing the report"):
            report = make_training_report(job.dataset.title, outcome, notes, typed_command(options))
        write_report(report, options)
    if options.json:
        facts = {"model": str(options.output), "split": job.dataset.split, **outcome.summary()}
        print(json.dumps(facts))
    else:
        _print_outcome(outcome, job.classes)
        count = len(job.pictures)
        trained_on = f"all {count} pictures" if count > 1 else "one picture"
        print(f"The model, trained on {trained_on}, is in {options.output}")


def _check_report(options: Namespace, job: TrainingJob) -> Notes:
    if not options.folds or len(job.classes) < 2:
        raise InputError("The report needs two or more classes and --folds above 0; drop it.")
    notes = check_report(options, job.pictures)
    if options.output.resolve() in [file.resolve() for file in report_files(options.out)]:
        raise InputError(f"The report would replace {options.output}; give -o another name.")
    return notes


def _train_and_save(options: Namespace, job: TrainingJob) -> TrainingOutcome:
    """Train, save and then cross-validate, so that an interruption seldom loses the model."""
    is_saved = False

    def save(model: Model) -> None:
        nonlocal is_saved
        save_model(model, options.output)
        is_saved = True

    try:
        return train_and_estimate(
            job.pictures, job.chosen.settings, options.folds, options.jobs, save
        )
    except KeyboardInterrupt:
        if is_saved:
            note(f"The model is whole, and is in {options.output}; only its estimate is missing.")
        raise


def _print_outcome(outcome: TrainingOutcome, classes: list[str]) -> None:
    figures = outcome.by_class()
    in_given_order = {name: figures[name] for name in classes}
    print_by_class(in_given_order, {"pictures": "pictures", "distinct": "distinct"})
    print()
    paragraph(*outcome.in_words())
    if len(classes) == 1:
        paragraph(_about_one_class(outcome.model))
    doubtful = outcome.doubtful_labels()
    if doubtful:
        print("\nCheck these labels, which their held-out scores contradict most:")
        rows = [["label", "looks like", "margin", "picture"]]
        for each in doubtful:
            rows.append([each["label"], each["predicted"], f"{each['margin']:.2f}", each["path"]])
        print_table(rows, "<<><")
        print()


def _about_one_class(model: Model) -> str:
    purpose = (
        f"With one class, the model answers only whether a picture is like {model.names[0]}: see "
        "novelty and unknown in `bovw predict`."
    )
    if model.novelty.cut is None:
        return f"{purpose} There are too few distinct pictures to tell; add other views."
    return f"{purpose} About {FALSE_ALARMS:.0%} of such pictures will be unknown, wrongly."
