"""`--tune`: take the steps of `bovw.tune`, print each as it ends, and save what was chosen.

A sweep is a list of steps. A step tries several values of one setting, or of a few together, and
chooses among them. Each try is a trial, and a step's trials make its validation curve.
"""

import json
from argparse import Namespace

from bovw.api.experiment import Experiment
from bovw.api.tuning import choose_sweep, tune_split, tuning_split
from bovw.classification.config import write_config
from bovw.classification.settings import changed
from bovw.cli.inputs import given_files, listed_classes
from bovw.cli.outputs import check_output
from bovw.cli.results import paragraph
from bovw.cli.table import print_table
from bovw.data.split import Split
from bovw.report.charts import old_tuning_charts, save_tuning_charts
from bovw.support.parameters import show
from bovw.tuning.outcome import RULE, Tuning, ValidationCurve, start_in_words
from bovw.tuning.sweep import combinations, own_kernel


def run_tuning(options: Namespace, experiment: Experiment, tested: Split | None = None) -> Tuning:
    """Tune as the options ask. `tested` is the split that a report will go on to test."""
    sweep_file = None if options.tune is True else options.tune  # True is --tune without a file
    sweep = choose_sweep(sweep_file, experiment.chosen)
    split = tuning_split(experiment, listed_classes(options.tune_classes), tested)

    folder = options.out / "tuning"
    log_path = folder / "trials.csv"
    config_path = folder / "chosen.toml"
    inputs = [*given_files(options), *(picture.source for picture in split.train + split.test)]
    for file in (log_path, config_path, *old_tuning_charts(folder)):
        check_output(file, "--out", inputs)

    if options.json:
        tuning = tune_split(experiment, split, sweep, log_path, options.scheduler)
    else:
        paragraph(f"{start_in_words(changed(experiment.chosen.settings, sweep.start))} {RULE}")
        print()
        tuning = tune_split(experiment, split, sweep, log_path, options.scheduler, _print_curve)
    write_config(config_path, tuning.chosen)
    if not options.report:  # a report writes its own charts and JSON
        save_tuning_charts(tuning, folder)
        if options.json:
            print(json.dumps(tuning.summary()))
    if not options.json:
        paragraph(tuning.choice_in_words())
        print(f"Run with them: --config {config_path}")
        if options.report:
            print()
    return tuning


def _print_curve(curve: ValidationCurve) -> None:
    kernel = own_kernel(curve.step).get("kernel")  # a step that tunes gamma needs rbf, for example
    title = f"{curve.title}, {kernel} kernel" if kernel else curve.title
    print(f"{title}: validation error +/- standard error, CPU ms a picture")
    roles = {"start": curve.start, "best": curve.best, "chosen": curve.chosen}
    rows = []
    for trial in curve.trials:
        values = " x ".join(show(value) for value in curve.varied(trial).values())
        error = f"{trial.error:.1%} +/- {trial.standard_error:.1%}"
        marks = ", ".join(role for role, holder in roles.items() if holder is trial)
        arrow = f"<- {marks}" if marks else ""
        rows.append([f"  {values}", error, f"{trial.milliseconds:.1f} ms", arrow])
    print_table(rows, ">>><")
    n_left_out = len(combinations(curve.step)) - len(curve.trials)
    if n_left_out:
        paragraph(
            f"Left out, as they do not fit the data or the other settings: {n_left_out} of the "
            "values."
        )
    paragraph(curve.choice_in_words(), *curve.edges())
    print(flush=True)
