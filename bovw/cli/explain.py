"""`bovw explain`, which saves the figure of `BovwClassifier.explain`."""

from argparse import Namespace
from pathlib import Path

from bovw.api.explanation import explain_picture
from bovw.classification.model_file import load_model
from bovw.cli.inputs import given_files
from bovw.cli.outputs import check_png
from bovw.data.pictures import digests
from bovw.report.drawing import save_pngs, svg
from bovw.support.errors import InputError
from bovw.support.text import printable


def explain(options: Namespace) -> None:
    """Draw which regions of a picture vote for a class, and which against."""
    model = load_model(options.model)
    output = options.output or Path(f"{options.image.stem}_explained.png")
    check_png(output, given_files(options))
    # A model keeps a hash (digest) of each training picture, so one is recognised under any name.
    if output.is_file() and digests([output])[0] in model.fingerprints.digests.tolist():
        raise InputError(f"{output} is one of the model's training pictures; give -o another name.")

    explanation = explain_picture(model, options.image, options.name)
    save_pngs({output: svg(explanation.figure)})
    print(explanation.headline)
    if explanation.prediction.unknown:
        novelty = explanation.prediction.novelty
        print(f"It may be of none of the classes: its novelty is {novelty:.1f}.")
    print(f"The votes for and against {printable(explanation.class_name)} are drawn in {output}")
