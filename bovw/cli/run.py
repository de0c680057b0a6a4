"""`bovw run` and `python main.py`."""

from argparse import Namespace

from bovw.cli.inputs import chosen_classes, chosen_dataset, chosen_settings
from bovw.cli.results import print_results
from bovw.data.split import split_classes
from bovw.experiment.protocol import run_experiment


def run(options: Namespace) -> None:
    """Split, train, test and print."""
    settings = chosen_settings(options)
    dataset = chosen_dataset(options)
    pictures = dataset.select(chosen_classes(options, dataset))
    seeds = [options.seed]
    if options.splits > 1:
        seeds = [(options.seed or 0) + offset for offset in range(options.splits)]
    splits = [split_classes(pictures, options.train, options.test, seed) for seed in seeds]
    results = [
        run_experiment(dataset.title, split, settings, options.jobs, not options.no_cache)
        for split in splits
    ]
    print_results(results, options)
