"""The report's cards on mistakes.

A card shows a misclassified picture, a heat map of the patches that favoured the wrong class (the
winner), and the winner's most similar training picture, with a few sentences on them.

A `row` is a picture's index in `result.test`. A picture's margin is the score of its true class
minus the best other score, and so is negative for a mistake.
"""

from pathlib import Path
from typing import Any

from bovw.classification.reasons import worst_by_class, worst_by_confusion
from bovw.classification.result import Result
from bovw.data.pictures import colour_image
from bovw.data.pixels import is_grey
from bovw.report.analysis import times
from bovw.report.heat import tinted
from bovw.report.pages import Assets, add_image
from bovw.report.votes import about_mistakes

#: One card's content for report.typ.
type Card = dict[str, Any]

#: The longer side of a card's pictures, in pixels.
_SIDE = 300


def margin_text(margin: float) -> str:
    """A margin as text, with a true minus sign."""
    return f"{margin:.3f}".replace("-", "−")


def class_cards(result: Result, assets: Assets) -> list[list[Card]]:
    """For each class, the cards of its worst mistakes. Their pictures are added to `assets`."""
    cards = []
    for rows in worst_by_class(result):
        cards.append([_card(result, row, assets, explained_rows=[row]) for row in rows])
    return cards


def confusion_cards(result: Result, assets: Assets) -> list[Card]:
    """A card for each of the commonest confusions. Their pictures are added to `assets`.

    A confusion is one class taken for another. Its card's text sums up several such mistakes, and
    the card shows one of them, if possible one that `class_cards` does not show.
    """
    if not result.reasons:
        return []
    shown_by_class = {row for rows in worst_by_class(result) for row in rows}
    cards = []
    for rows in worst_by_confusion(result):
        not_shown = [row for row in rows if row not in shown_by_class]
        row = not_shown[0] if not_shown else rows[0]
        card = _card(result, row, assets, explained_rows=rows)
        count = result.confusion[result.truth[row], result.predicted[row]]
        card["title"] = f"{card['true']} was taken for {card['predicted']} {times(count)}."
        cards.append(card)
    return cards


def _card(result: Result, row: int, assets: Assets, explained_rows: list[int]) -> Card:
    """A card that shows the test picture in `row`, and explains those in `explained_rows`."""
    picture = result.test[row]
    winner = result.classes[result.predicted[row]]
    image = colour_image(picture.source, _SIDE)
    panels = [(image, Path(picture.name).name)]
    why = ""
    reasons = result.reasons
    if reasons:
        mistake = reasons.mistakes[row]
        panels.append((tinted(mistake.heat, image), "votes"))
        if reasons.train:
            nearest_of_winner, _ = mistake.nearest
            similar = reasons.train[nearest_of_winner]
            panels.append((colour_image(similar.source, _SIDE), Path(similar.name).name))
        mistakes = [reasons.mistakes[each] for each in explained_rows]
        why = about_mistakes(mistakes, winner=winner, true=picture.label, is_grey=is_grey(image))
    return {
        "panels": [{"file": add_image(assets, rgb), "label": label} for rgb, label in panels],
        "true": picture.label,
        "predicted": winner,
        "margin": margin_text(result.margins[row]),
        "why": why,
    }
