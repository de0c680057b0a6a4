"""The report's cards on mistakes: the image, its wrong votes and its look-alike in training."""

from pathlib import Path
from typing import Any

from bovw.classification.reasons import confusions, gallery
from bovw.classification.result import Result
from bovw.data.pictures import colour_image
from bovw.report.analysis import times
from bovw.report.heat import tinted
from bovw.report.pages import Assets, add_image
from bovw.report.votes import about_likeness, about_votes

_SIDE = 300


def minus(margin: float) -> str:
    """A margin, with a true minus sign."""
    return f"{margin:.3f}".replace("-", "−")


def gallery_cards(result: Result, assets: Assets) -> list[list[dict[str, Any]]]:
    """For each class, those of its worst mistakes."""
    return [[_card(result, row, assets) for row in rows] for rows in gallery(result)]


def confusion_cards(result: Result, assets: Assets) -> list[dict[str, Any]]:
    """One for each of the commonest confusions, of an image that the gallery lacks if any does."""
    if not result.reasons:
        return []
    shown, cards = {row for rows in gallery(result) for row in rows}, []
    for rows in confusions(result):
        card = _card(result, min(rows, key=lambda row: row in shown), assets)
        true, won = card["true"], card["predicted"]
        count = result.confusion[result.truth[rows[0]], result.predicted[rows[0]]]
        mistakes = [result.reasons.mistakes[row] for row in rows]
        card["title"] = f"{true} was taken for {won} {times(count)}."
        card["why"] = (
            f"{about_votes(mistakes, card['is_grey'])} {about_likeness(mistakes, won, true)}"
        )
        cards.append(card)
    return cards


def _card(result: Result, row: int, assets: Assets) -> dict[str, Any]:
    picture, won = result.test[row], result.classes[result.predicted[row]]
    image, why = colour_image(picture.source, _SIDE), ""
    is_grey = bool((image == image[..., :1]).all())
    panels = [(image, Path(picture.name).name)]
    if result.reasons:
        mistake = result.reasons.mistakes[row]
        panels.append((tinted(mistake.heat, image), "votes"))
        if result.reasons.train:
            twin = result.reasons.train[mistake.nearest[0]]
            panels.append((colour_image(twin.source, _SIDE), Path(twin.name).name))
        why = f"{about_votes([mistake], is_grey)} {about_likeness([mistake], won, picture.label)}"
    return {
        "panels": [[add_image(assets, rgb), label] for rgb, label in panels],
        "true": picture.label,
        "predicted": won,
        "margin": minus(result.margins[row]),
        "why": why,
        "is_grey": is_grey,
    }
