"""`bovw explain`."""

from argparse import Namespace
from pathlib import Path

from bovw.classification.explain import heat_map
from bovw.classification.model_file import load_model
from bovw.cli.inputs import given_files
from bovw.cli.outputs import check_png
from bovw.data.names import matching
from bovw.data.pictures import colour_image, digests
from bovw.report.drawing import save_pngs
from bovw.report.heat import heat_chart
from bovw.support.errors import InputError
from bovw.support.progress import shown_by
from bovw.support.text import listed, printable


def explain(options: Namespace) -> None:
    """Draw which regions of a picture vote for a class, and which against."""
    model = load_model(options.model)
    classes = model.names
    output = options.output or Path(f"{options.image.stem}_explained.png")
    check_png(output, given_files(options))
    if output.is_file() and digests([output])[0] in model.prints.digests.tolist():
        raise InputError(f"{output} is one of the model's training pictures; give -o another name.")
    with shown_by(None):
        scores = model.scores([options.image])
    column = best = int(scores.argmax())
    if options.name is not None:
        name = matching(options.name, classes)
        if name is None:
            raise InputError(f"The model has no class {options.name}; use {listed(classes, 20)}.")
        column = classes.index(name)
    probabilities = model.calibration.probabilities(scores)[0]

    def verdict(index: int) -> str:
        figures = f"probability {probabilities[index]:.0%}, score {scores[0, index]:.2f}"
        return f"{printable(classes[index])} ({figures})"

    picture = colour_image(options.image, 480)
    heat = heat_map(model, options.image, column, picture.shape[:2])
    save_pngs(
        {
            output: heat_chart(
                picture, heat, f"Predicted: {verdict(best)}", f"Votes on {verdict(column)}"
            )
        }
    )
    print(f"Predicted: {verdict(best)}")
    print(f"The votes for and against {printable(classes[column])} are drawn in {output}")
