"""`bovw explain`."""

from argparse import Namespace
from pathlib import Path

from bovw.classification.explain import heat_map
from bovw.classification.model_file import load_model
from bovw.cli.inputs import given_files, model_class
from bovw.cli.outputs import check_png
from bovw.data.pictures import colour_image, digests
from bovw.report.drawing import save_pngs
from bovw.report.heat import heat_chart
from bovw.support.errors import InputError
from bovw.support.progress import shown_by
from bovw.support.text import printable


def explain(options: Namespace) -> None:
    """Draw which regions of a picture vote for a class, and which against."""
    model = load_model(options.model)
    classes = model.names
    if len(classes) == 1:
        raise InputError(
            "A model of one class has no votes to draw; `bovw predict` gives a picture's novelty."
        )
    output = options.output or Path(f"{options.image.stem}_explained.png")
    check_png(output, given_files(options))
    if output.is_file() and digests([output])[0] in model.fingerprints.digests.tolist():
        raise InputError(f"{output} is one of the model's training pictures; give -o another name.")
    with shown_by(None):
        (answer,) = model.answers([options.image])
    scores, best = answer.scores[None], int(answer.scores.argmax())
    column = best if options.name is None else classes.index(model_class(classes, options.name))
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
    if answer.unknown:
        print(f"It may be of none of the classes: its novelty is {answer.novelty:.1f}.")
    print(f"The votes for and against {printable(classes[column])} are drawn in {output}")
