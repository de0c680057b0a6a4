"""`--tune`: run the sweep, print each step as it ends, and save what was chosen."""

import json
from argparse import Namespace
from dataclasses import replace
from itertools import chain

from bovw.classification.config import write_config
from bovw.classification.effects import refuse_unused, unused_by_recipe
from bovw.classification.settings import Settings, changed
from bovw.cli.chosen_settings import typed_settings
from bovw.cli.console import note
from bovw.cli.inputs import (
    chosen_classes,
    given_files,
    held_out_split,
    listed_classes,
    note_reading,
)
from bovw.cli.outputs import check_output
from bovw.cli.results import paragraph
from bovw.data.dataset import FOLD_1, Dataset
from bovw.data.split import split_classes
from bovw.report.charts import old_tuning_charts, save_tuning_charts
from bovw.support.errors import InputError
from bovw.support.parameters import show
from bovw.tuning.outcome import RULE, Curve, Tuning, start_in_words
from bovw.tuning.search import tune
from bovw.tuning.sweep import combinations, default_sweep, own_kernel, read_sweep


def run_tuning(
    options: Namespace, dataset: Dataset, settings: Settings, about_settings: str = ""
) -> Tuning:
    """Tune on the training pictures that the same options would give a run."""
    from_file = options.tune not in (None, True)
    sweep = read_sweep(options.tune) if from_file else default_sweep(settings)
    refuse_unused([name for step in sweep.steps for name in step], unused_by_recipe(settings))
    fixed = typed_settings(options)
    if "kernel" in fixed:
        rivals = [
            s for s in sweep.steps if own_kernel(s).get("kernel") not in (None, fixed["kernel"])
        ]
        sweep = replace(sweep, steps=[step for step in sweep.steps if step not in rivals])
    if held := [name for step in sweep.steps for name in step if name in fixed]:
        note(f"Not tuned, because --set fixes them: {', '.join(held)}")
    sweep = sweep.without(fixed)
    if not sweep.steps:
        raise InputError("--set fixes everything that the sweep would tune; drop one of the two.")
    classes = listed_classes(options.tune_classes) or (
        FOLD_1 if dataset.has_folds else chosen_classes(options, dataset)
    )
    pictures = dataset.select(classes)
    if not options.report or classes != chosen_classes(options, dataset):
        note_reading(dataset, chain(*pictures.values()), about_settings)
    # Where the test pictures lie in a split of their own, none is set aside here.
    tested = pictures if held_out_split(options, dataset) else None
    split = split_classes(pictures, options.train, options.test, options.seed, tested)
    folder = options.out / "tuning"
    inputs = [*given_files(options), *(picture.source for picture in split.train + split.test)]
    for file in (folder / "trials.csv", folder / "chosen.toml", *old_tuning_charts(folder)):
        check_output(file, "--out", inputs)
    if not options.json:
        paragraph(f"{start_in_words(changed(settings, sweep.start))} {RULE}")
        print()
    tuning = tune(
        split.train,
        settings,
        sweep,
        folder / "trials.csv",
        options.jobs,
        options.scheduler,
        resume=not options.no_cache,
        on_curve=(lambda curve: None) if options.json else _print_curve,
    )
    write_config(folder / "chosen.toml", tuning.chosen)
    if not options.report:
        save_tuning_charts(tuning, folder)
    if not options.json:
        _print_choice(tuning)
        print(
            f"Run with them: --config {folder / 'chosen.toml'}",
            end="\n\n" if options.report else "\n",
        )
    elif not options.report:
        print(json.dumps(tuning.summary()))
    return tuning


def _print_curve(curve: Curve) -> None:
    kernel = "".join(f", {name} kernel" for name in own_kernel(curve.step).values())
    print(f"{curve.title}{kernel}: validation error +/- standard error, CPU ms a picture")
    labels = [" x ".join(map(show, curve.varied(trial).values())) for trial in curve.trials]
    column = max(map(len, labels))
    roles = {"start": curve.start, "best": curve.best, "chosen": curve.chosen}
    for text, trial in zip(labels, curve.trials, strict=True):
        marks = ", ".join(role for role, holder in roles.items() if holder is trial)
        error = f"{trial.error:6.1%} +/- {trial.standard_error:.1%}"
        print(
            f"  {text:>{column}}  {error}  {trial.milliseconds:5.1f} ms{marks and '  <- '}{marks}"
        )
    if skipped := len(combinations(curve.step)) - len(curve.trials):
        print(
            f"Left out, as they do not fit the data or the other settings: {skipped} of the values."
        )
    for sentence in [curve.choice_in_words(), *curve.edges()]:
        paragraph(sentence)
    print(flush=True)


def _print_choice(tuning: Tuning) -> None:
    names = dict.fromkeys(name for curve in tuning.curves for name in curve.step)
    if any(own_kernel(curve.step) for curve in tuning.curves):
        names["kernel"] = None
    chosen = " ".join(f"{name}={show(getattr(tuning.chosen, name))}" for name in names)
    paragraph(f"Chosen by {tuning.in_words()}: {chosen}")
