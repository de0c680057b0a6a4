"""`python main.py` and `bovw run`, which take the steps of `bovw.run` and print the result."""

from argparse import Namespace
from dataclasses import replace

from bovw.api.datasets import warn_of_repeats
from bovw.api.experiment import (
    Experiment,
    check_readable,
    draw_splits,
    experiment_report,
    run_split,
)
from bovw.api.settings import choose_settings
from bovw.classification.result import Result
from bovw.cli.inputs import chosen_classes, chosen_dataset, typed_settings
from bovw.cli.results import check_matrix_file, print_results
from bovw.data.split import Split
from bovw.support.errors import InputError
lazy from bovw.cli.reporting import check_report, typed_command, write_report
lazy from bovw.cli.tuning import run_tuning


def run(options: Namespace) -> None:
    """Train and test; or tune; or do both and write the report."""
    _check_combination(options)
    experiment = _experiment(options)
    if options.tune and not options.report:
        run_tuning(options, experiment)
        return

    splits = draw_splits(experiment, options.splits)
    test_counts = [n_test for _, n_test in splits[0].counts().values()]
    largest_count = max(test_counts) * len(splits)  # the splits' confusion matrices are summed
    check_matrix_file(options, splits[0].classes, largest_count)
    if options.report:
        results = [_report(options, experiment, splits[0])]
    else:
        results = [run_split(experiment, split) for split in splits]
    warn_of_repeats(results)
    print_results(results, options)


def _experiment(options: Namespace) -> Experiment:
    chosen = choose_settings(
        options.preset,
        options.config,
        typed_settings(options),
        for_tuning=_tunes(options),
        for_demo=options.demo,
    )
    dataset = chosen_dataset(options)
    return Experiment(
        dataset=dataset,
        chosen=chosen,
        class_indices=chosen_classes(options, dataset),
        n_train=options.train,
        n_test=options.test,
        seed=options.seed,
        test_split=options.split,
        n_jobs=options.jobs,
        use_cache=not options.no_cache,
    )


def _report(options: Namespace, experiment: Experiment, split: Split) -> Result:
    """Tune if need be, test on the split, and write the report. Return the test's result."""
    notes = check_report(options, split.train + split.test)
    tuning = None
    if _tunes(options):
        check_readable(experiment, split)
        tuning = run_tuning(options, experiment, split)
        tuned = experiment.chosen._replace(settings=tuning.chosen)
        experiment = replace(experiment, chosen=tuned)
    command = typed_command(options, experiment.classes)
    report = experiment_report(experiment, split, command, notes, tuning)
    write_report(report, options)
    return report.result


def _tunes(options: Namespace) -> bool:
    """Whether the run tunes. A report does, unless --config gives it its settings."""
    return bool(options.tune or (options.report and not options.config))


def _check_combination(options: Namespace) -> None:
    if (options.tune_classes or options.scheduler) and not _tunes(options):
        raise InputError("--tune-classes and --scheduler are for tuning; add --tune.")
    if options.notes and not options.report:
        raise InputError("--notes is for the report; add --report.")
    if options.splits > 1 and (options.tune or options.report):
        raise InputError("--tune and --report work on one split; choose it with --seed.")
