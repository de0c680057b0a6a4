"""The recipe of most presets, in which the settings fix the channels and their weights.

A channel is one way to turn a picture into a vector; see encoding/channel.py.
"""

from bovw.classification.recipes.recipe import ENCODINGS_IN_WORDS, Recipe
from bovw.encoding.channel import Channel
from bovw.features.extractor import extractor_shares
from bovw.support.text import counted, listed
lazy from bovw.classification.settings import Settings


class Flat(Recipe):
    """One channel for the setting `descriptor`, and one for colour if `colour` is above 0.

    The descriptor gets several channels if `bands` divides its scales into groups, or if
    `shape=both` describes a picture both as a square and in its own shape.
    """

    takes_both_shapes = True

    def channels(self, settings: Settings) -> list[Channel]:
        shares = extractor_shares(settings)
        return [Channel.of(extractor, settings, share) for extractor, share in shares.items()]

    def in_words(self, settings: Settings) -> str:
        channels = self.channels(settings)
        extractor = channels[0].extractor
        sample = "a sample of training descriptors"
        if settings.dimensions:
            sample += f", which PCA reduces to {settings.dimensions} dimensions"
        vocabularies = "a vocabulary"
        if settings.vocabularies > 1:
            vocabularies = f"{settings.vocabularies} vocabularies"
        cells = _cells_in_words(settings.cells)
        if settings.centre and max(settings.cells) > 2:
            cells += ", of which the outer ones count for less"
        text = (
            f"{extractor.title} describes it {extractor.grid_in_words(settings)}. From {sample}, "
            f"k-means learns {vocabularies} of {counted(settings.words, 'word')}. A picture "
            f"becomes {ENCODINGS_IN_WORDS[settings.encoder]} over {cells}."
        )
        colour = channels[-1]  # a colour channel comes last, if there is one
        if type(colour.extractor) is not type(extractor):
            text += (
                " Local colour statistics are encoded likewise, with "
                f"{counted(colour.encoding.words, 'word')} of their own over "
                f"{_cells_in_words(colour.encoding.cells)}, and carry {settings.colour:.0%} of "
                "the weight."
            )
        return text


def _cells_in_words(cells: tuple[int, ...]) -> str:
    if cells == (1,):
        return "the whole picture"
    return listed([f"{side} × {side}" for side in cells]) + " cells"
