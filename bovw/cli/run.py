"""`bovw run` and `python main.py`."""

from argparse import Namespace
from dataclasses import replace

from bovw.cli.inputs import chosen_classes, chosen_dataset, chosen_settings
from bovw.cli.results import print_results
from bovw.data.dataset import Dataset
from bovw.data.pictures import preload
from bovw.data.split import Split, split_classes
from bovw.errors import InputError
from bovw.experiment.protocol import run_experiment
from bovw.progress import timed
from bovw.settings import Settings


def run(options: Namespace) -> None:
    """Test, tune, or do both and write the report."""
    _check_combination(options)
    settings = chosen_settings(options)
    if options.report:
        _tune_test_and_report(options, settings)
    elif options.tune:
        from bovw.cli.tuning import run_tuning

        run_tuning(options, chosen_dataset(options), settings)
    else:
        dataset = chosen_dataset(options)
        results = [
            run_experiment(dataset.title, split, settings, options.jobs, not options.no_cache)
            for split in _splits(options, dataset)
        ]
        print_results(results, options)


def _check_combination(options: Namespace) -> None:
    if (options.tune_classes or options.scheduler) and not _tunes(options):
        raise InputError("--tune-classes and --scheduler are for tuning; add --tune.")
    if options.notes and not options.report:
        raise InputError("--notes is for the report; add --report.")
    if options.splits > 1 and (options.tune or options.report):
        raise InputError("--tune and --report work on one split; choose it with --seed.")


def _tunes(options: Namespace) -> bool:
    return bool(options.tune or (options.report and not options.config))


def _splits(options: Namespace, dataset: Dataset) -> list[Split]:
    pictures = dataset.select(chosen_classes(options, dataset))
    seeds = [options.seed]
    if options.splits > 1:
        seeds = [(options.seed or 0) + offset for offset in range(options.splits)]
    return [split_classes(pictures, options.train, options.test, seed) for seed in seeds]


def _tune_test_and_report(options: Namespace, settings: Settings) -> None:
    from bovw.cli.reporting import prepare_report
    from bovw.cli.tuning import run_tuning

    write_report = prepare_report(options)
    dataset = chosen_dataset(options)
    (split,) = _splits(options, dataset)
    tuning, seconds = None, {}
    if _tunes(options):
        # A bad file must not wait for the tuning to end.
        preload([p.source for p in split.train + split.test], settings, options.jobs, None)
        with timed() as steps:
            tuning = run_tuning(options, dataset, settings)
        settings, seconds = (
            tuning.chosen,
            {"Tuning" if steps else "Tuning (reused)": sum(steps.values())},
        )
    result = run_experiment(
        dataset.title, split, settings, options.jobs, not options.no_cache, with_words=True
    )
    result = replace(result, seconds=seconds | result.seconds)
    write_report(result, tuning)
    print_results([result], options)
