"""`bovw run` and `python main.py`."""

from argparse import Namespace
from dataclasses import replace
from itertools import chain

from bovw.classification.protocol import run_experiment
from bovw.classification.recipes import planned
from bovw.classification.result import Result
from bovw.classification.settings import Settings
from bovw.cli.chosen_settings import chosen_settings
from bovw.cli.console import note
from bovw.cli.inputs import chosen_classes, chosen_dataset, data_path, held_out_split, note_reading
from bovw.cli.results import check_matrix_file, print_results
from bovw.data.dataset import Dataset, Picture, from_folders
from bovw.data.pictures import preload
from bovw.data.split import Split, split_classes
from bovw.data.split_names import TEST
from bovw.features.network import passes_kept
from bovw.support.errors import InputError
from bovw.support.progress import timed
from bovw.support.text import listed
lazy from bovw.cli.reporting import prepare_report
lazy from bovw.cli.tuning import run_tuning
lazy from bovw.tuning.ablation import ablate


def run(options: Namespace) -> None:
    """Test, tune, or do both and write the report."""
    _check_combination(options)
    settings, about_settings = chosen_settings(options, tuned=_tunes(options))
    dataset = chosen_dataset(options)
    if options.report:
        (split,) = _splits(options, dataset, about_settings)
        with passes_kept():
            _tune_test_and_report(options, dataset, split, settings)
    elif options.tune:
        with passes_kept():
            run_tuning(options, dataset, settings, about_settings)
    else:
        splits = _splits(options, dataset, about_settings)
        print_results([_test(options, dataset, split, settings) for split in splits], options)


def _test(options: Namespace, dataset: Dataset, split: Split, settings: Settings) -> Result:
    # Caltech101 and the digits are fixed protocols, whose pictures are used as they come.
    with_copies = not (dataset.has_folds or options.demo)
    use_cache, with_reasons = not options.no_cache, options.report
    return run_experiment(
        dataset.title, split, settings, options.jobs, use_cache, with_reasons, with_copies
    )


def _check_combination(options: Namespace) -> None:
    if (options.tune_classes or options.scheduler) and not _tunes(options):
        raise InputError("--tune-classes and --scheduler are for tuning; add --tune.")
    if options.notes and not options.report:
        raise InputError("--notes is for the report; add --report.")
    if options.splits > 1 and (options.tune or options.report):
        raise InputError("--tune and --report work on one split; choose it with --seed.")


def _tunes(options: Namespace) -> bool:
    return bool(options.tune or (options.report and not options.config))


def _splits(options: Namespace, dataset: Dataset, about_settings: str) -> list[Split]:
    pictures = dataset.select(chosen_classes(options, dataset))
    note_reading(dataset, chain(*pictures.values()), about_settings)
    seeds = [options.seed]
    if options.splits > 1:
        seeds = [(options.seed or 0) + offset for offset in range(options.splits)]
    held = _test_split(options, dataset, list(pictures))
    splits = [split_classes(pictures, options.train, options.test, s, held) for s in seeds]
    most = max(n_test for _, n_test in splits[0].counts().values()) * len(splits)
    check_matrix_file(options, splits[0].classes, most)
    return splits


def _test_split(
    options: Namespace, dataset: Dataset, classes: list[str]
) -> dict[str, list[Picture]] | None:
    """These classes' pictures in the data's own test split, if it has one."""
    name = held_out_split(options, dataset)
    if not name:
        return None
    tested = from_folders(data_path(options), TEST, name)
    for remark in tested.remarks:
        if remark not in dataset.remarks:
            note(f"warning: {remark}")
    if unknown := [name for name in tested.classes if not tested.label_of(name, dataset.classes)]:
        note(f"warning: not in the training split, and so left out: {listed(unknown)}")
    pictures = tested.relabelled(classes)
    note_reading(tested, chain(*pictures.values()))
    return pictures


def _tune_test_and_report(
    options: Namespace, dataset: Dataset, split: Split, settings: Settings
) -> None:
    write_report = prepare_report(options, split.train + split.test)
    tuning, seconds = None, {}
    if _tunes(options):
        # A bad file must not wait for the tuning to end.
        preload(
            [p.source for p in split.train + split.test],
            planned(settings).preprocessing,
            options.jobs,
            None,
        )
        with timed() as steps:
            tuning = run_tuning(options, dataset, settings)
        settings, seconds = (
            tuning.chosen,
            {"Tuning" if steps else "Tuning (reused)": sum(steps.values())},
        )
    result = _test(options, dataset, split, settings)
    with timed() as validating:
        ablation = ablate(split.train, settings, options.jobs, not options.no_cache)
    result = replace(result, seconds=seconds | result.seconds | validating)
    write_report(result, tuning, ablation)
    print_results([result], options)
