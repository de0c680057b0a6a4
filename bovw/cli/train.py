"""`bovw train`."""

import json
from argparse import Namespace
from typing import Any

from bovw.classification.model import Model
from bovw.classification.model_file import FORMAT, save_model
from bovw.classification.novelty import FALSE_ALARMS
from bovw.classification.validation import Training, train_on_all
from bovw.cli.chosen_settings import chosen_settings
from bovw.cli.console import note
from bovw.cli.inputs import given_files, listed_classes, note_reading, own_dataset
from bovw.cli.outputs import check_output
from bovw.cli.results import note_duplicates, paragraph, print_by_class
from bovw.data.split_names import TRAIN
from bovw.support.errors import InputError
from bovw.support.text import pad, printable, width
lazy from bovw.cli.reporting import prepare_training_report

_TRY_INDEX = (
    "If each shows a particular thing, such as a cover or a part, `bovw index` recognises it "
    "far better."
)


def train(options: Namespace) -> None:
    """Train on every picture, save the model, and print a cross-validated accuracy."""
    settings, about_settings = chosen_settings(options, "auto")
    dataset = own_dataset(options.folder, TRAIN, options.split, may_be_one_class=True)
    choice = listed_classes(options.classes) or range(1, len(dataset.classes) + 1)
    classes = dataset.select(choice, fewest=1)
    pictures = [picture for name in sorted(classes) for picture in classes[name]]
    note_reading(dataset, pictures, about_settings)
    inputs = [*given_files(options), *(p.source for p in pictures)]
    check_output(options.output, "-o", inputs, FORMAT)
    if len(classes) > 1 and len(pictures) == len(classes):
        note(f"warning: each class has one picture. {_TRY_INDEX}")
    elif len(dataset.classes) == 1:
        note(f"These pictures are taken as one class. {_TRY_INDEX}")
    write_report = None
    if options.report or options.notes:
        if not options.folds or len(classes) < 2:
            raise InputError("The report needs two or more classes and --folds above 0; drop it.")
        write_report = prepare_training_report(options, pictures)
    saved = []

    def keep(model: Model) -> None:
        save_model(model, options.output)
        saved.append(options.output)

    try:
        training = train_on_all(pictures, settings, options.folds, options.jobs, keep)
    except KeyboardInterrupt:
        if saved:
            note(f"The model is whole, and is in {options.output}; only its estimate is missing.")
        raise
    note_duplicates(training.duplicates)
    if options.folds and len(classes) > 1 and not training.estimate:
        note("There are too few distinct pictures to estimate the accuracy; add other views.")
    if write_report:
        write_report(dataset.title, training)
    facts = training.summary()
    if options.json:
        print(json.dumps({"model": str(options.output), "split": dataset.split, **facts}))
        return
    figures = {name: facts["by_class"][name] for name in classes}
    print_by_class(figures, {"pictures": "pictures", "distinct": "distinct"})
    print()
    paragraph(*training.in_words())
    if len(classes) == 1:
        paragraph(_about_one_class(training))
    _print_suspects(training.suspects())
    trained_on = f"all {len(pictures)} pictures" if len(pictures) > 1 else "one picture"
    print(f"The model, trained on {trained_on}, is in {options.output}")


def _about_one_class(training: Training) -> str:
    purpose = (
        f"With one class, the model answers only whether a picture is like "
        f"{training.model.names[0]}: see novelty and unknown in `bovw predict`."
    )
    if training.model.novelty.cut is None:
        return f"{purpose} There are too few distinct pictures to tell; add other views."
    return f"{purpose} About {FALSE_ALARMS:.0%} of such pictures will be unknown, wrongly."


def _print_suspects(suspects: list[dict[str, Any]]) -> None:
    if not suspects:
        return
    print("\nCheck these labels, which their held-out scores contradict most:")
    rows = [("label", "looks like", "margin", "picture")]
    rows += [(s["label"], s["predicted"], f"{s['margin']:.2f}", s["path"]) for s in suspects]
    first, second = (min(18, max(width(printable(row[n])) for row in rows)) for n in (0, 1))
    for label, predicted, margin, path in (map(printable, row) for row in rows):
        print(f"{pad(label, first)}  {pad(predicted, second)}  {margin:>6}  {path}")
    print()
