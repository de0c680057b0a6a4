"""Drawing which regions of a picture voted for a class, and which against."""

from typing import NamedTuple

from bovw.classification.explain import heat_map
from bovw.classification.model import Model, Prediction
from bovw.data.pictures import Source, colour_image
from bovw.report.heat import HeatFigure, heat_figure
from bovw.support.errors import InputError
from bovw.support.progress import shown_by
from bovw.support.text import printable

#: The longer side of the drawn picture and of its map, in pixels.
_SIDE = 480


class Explanation(NamedTuple):
    """A picture's prediction, and the figure of its votes on the class `class_name`."""

    figure: HeatFigure
    class_name: str
    prediction: Prediction
    #: Such as "Predicted: cat (probability 97%, score 0.61)".
    headline: str


def explain_picture(model: Model, source: Source, class_name: object = None) -> Explanation:
    """Draw the picture's votes on this class, or else on the predicted one."""
    if len(model.names) == 1:
        raise InputError(
            "A model of one class has no votes to draw; `bovw predict` gives a picture's novelty."
        )
    with shown_by(None):
        (prediction,) = model.predict([source])
    probabilities = model.calibration.probabilities(prediction.scores[None])[0]
    best = int(prediction.scores.argmax())
    explained = best if class_name is None else model.column_of(class_name)

    def in_words(column: int) -> str:
        figures = f"probability {probabilities[column]:.0%}, score {prediction.scores[column]:.2f}"
        return f"{printable(model.names[column])} ({figures})"

    picture = colour_image(source, _SIDE)
    votes = heat_map(model, source, explained, picture.shape[:2])
    headline = f"Predicted: {in_words(best)}"
    figure = heat_figure(picture, votes, headline, f"Votes on {in_words(explained)}")
    return Explanation(figure, model.names[explained], prediction, headline)
