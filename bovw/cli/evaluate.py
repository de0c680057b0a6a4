"""`bovw evaluate`, which takes the steps of `BovwClassifier.evaluate` and prints the result."""

import json
from argparse import Namespace
from collections import Counter

from bovw.api.evaluation import evaluation_report, prepare_evaluation, run_evaluation
from bovw.classification.model_file import load_model
from bovw.classification.one_class import OneClassResult
from bovw.cli.console import note
from bovw.cli.inputs import given_files
from bovw.cli.outputs import check_output
from bovw.cli.results import check_matrix_file, paragraph, print_results
from bovw.cli.table import print_table
from bovw.support.errors import InputError
lazy from bovw.cli.reporting import check_report, typed_command, write_report
lazy from bovw.report.charts import curves_chart
lazy from bovw.report.drawing import save_pngs


def evaluate(options: Namespace) -> None:
    """Test a saved model on labelled pictures."""
    model = load_model(options.model)
    wants_report = options.report or options.notes
    if wants_report and len(model.names) == 1:
        raise InputError("A model of one class has no report; use --class for its curves.")
    job = prepare_evaluation(model, options.folder, options.split, options.name)

    class_sizes = Counter(picture.label for picture in job.pictures)
    check_matrix_file(options, model.names, largest_count=max(class_sizes.values()))
    curves_path = options.out / "curves.png"
    if job.class_name is not None:
        inputs = [*given_files(options), *(picture.source for picture in job.pictures)]
        check_output(curves_path, "--out", inputs)
    notes = check_report(options, job.pictures) if wants_report else None

    result = run_evaluation(job, options.jobs)

    if job.class_name is not None and result.curves:
        save_pngs({curves_path: curves_chart(result.curves)})
        note(f"The ROC and precision-recall curves are in {curves_path}")
    if isinstance(result, OneClassResult):
        _print_one_class(result, options.json)
        return
    if notes is not None:
        report = evaluation_report(model, result, options.jobs, typed_command(options), notes)
        write_report(report, options)
    print_results([result], options)


def _print_one_class(result: OneClassResult, as_json: bool) -> None:
    """Print the test of a model that knows one class, and calls other pictures "unknown"."""
    if as_json:
        print(json.dumps(result.summary()))
        return
    paragraph(result.in_words())
    print()
    rows = [["class", "pictures", "unknown"]]
    for name, figures in result.by_class.items():
        rows.append([name, figures["support"], f"{figures['unknown']:.1%}"])
    print_table(rows, "<>>")
    if result.curves:
        print()
        paragraph(*result.curves.in_words())
