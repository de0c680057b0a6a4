"""Testing a trained model on labelled pictures."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bovw.api.datasets import log_reading, open_dataset, warn_of_repeats
from bovw.classification.evaluation import evaluate, pictures_to_test, with_curves
from bovw.classification.model import Model
from bovw.classification.one_class import OneClassResult, evaluate_one_class, pictures_of_any_class
from bovw.classification.result import Result
from bovw.data.dataset import Picture
from bovw.data.split_names import TEST
from bovw.support.errors import InputError
from bovw.support.progress import stage, timed
lazy from bovw.classification.reasons import find_reasons
lazy from bovw.report.document import Report, make_report
lazy from bovw.report.notes import Notes
lazy from bovw.tuning.outcome import Tuning


class EvaluationJob(NamedTuple):
    """A model, and the pictures of the data set `title` to test it on."""

    model: Model
    title: str
    pictures: list[Picture]
    #: The class to tell from the rest at every threshold, if that was asked for.
    class_name: str | None


def prepare_evaluation(
    model: Model, data_path: str | Path, split: str | None, class_name: object
) -> EvaluationJob:
    """List the test pictures, and check that they suit the model, without reading any yet."""
    has_one_class = len(model.names) == 1
    dataset = open_dataset(
        data_path, TEST, split, may_be_one_class=has_one_class, known=model.names
    )
    name = None if class_name is None else model.names[model.column_of(class_name)]
    if has_one_class:
        pictures = pictures_of_any_class(model, dataset)
    else:
        pictures = pictures_to_test(model, dataset)
    log_reading(dataset, pictures)
    labels = {picture.label for picture in pictures}
    if name is not None and (name not in labels or len(labels) < 2):
        raise InputError(f"--class needs test pictures of {name} and of another class; add some.")
    return EvaluationJob(model, dataset.title, pictures, name)


def run_evaluation(job: EvaluationJob, n_jobs: int | None) -> Result | OneClassResult:
    """Test the model. One of a single class is judged by what it calls unknown."""
    if len(job.model.names) == 1:
        return evaluate_one_class(job.model, job.title, job.pictures, n_jobs)
    result = replace(evaluate(job.model, job.pictures, n_jobs), title=job.title)
    warn_of_repeats([result])
    if job.class_name is None:
        return result
    return with_curves(result, job.model, job.class_name)


def evaluation_report(
    model: Model,
    result: Result,
    n_jobs: int | None,
    command: str,
    notes: Notes,
    tuning: Tuning | None = None,
) -> Report:
    """Explain the model's words and mistakes, and typeset the report on its test."""
    with timed() as seconds:
        reasons = find_reasons(model, result, n_jobs)
    result = replace(result, reasons=reasons, seconds=result.seconds | seconds)
    with stage("Writing the report"):
        return make_report(result, tuning, None, notes, command)
