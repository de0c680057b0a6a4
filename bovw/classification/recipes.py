"""From settings to the list of channels that they stand for."""

from dataclasses import replace

from bovw.classification.settings import Settings
from bovw.encoding.channel import Channel
from bovw.encoding.settings import EncoderSettings
from bovw.encoding.vectoriser import Vectoriser
from bovw.features.colour import Colour
from bovw.features.extractor import flat_extractors, framing_for
from bovw.features.network import Network
from bovw.features.pyramid_sift import PyramidSift


def planned(settings: Settings) -> Vectoriser:
    """The channels, before anything is learned. Weights that are learned start from these."""
    channels = _RECIPES[settings.recipe](settings)
    return Vectoriser(framing_for(settings, (c.extractor for c in channels)), channels)


def spelt_out(settings: Settings) -> object:
    """For keys of stored results: the settings, and channels that name a network's weights."""
    return settings.values(), planned(settings).saved()[0]


def _flat(settings: Settings) -> list[Channel]:
    return [Channel.of(e, settings, share) for e, share in flat_extractors(settings).items()]


def _auto(settings: Settings) -> list[Channel]:
    """Each kind of descriptor with and without position, and with and without left and right."""
    step, scales = settings.step, settings.scales
    upright = PyramidSift(form="upright", step=step, scales=scales)
    unsigned = PyramidSift(form="unsigned", step=step, scales=scales)
    turned = PyramidSift(form="turned", step=step + step // 3, scales=scales[1:-1] or scales)
    colour = Colour(step=8, scales=(2, 4, 8, 16), shrink=True)

    grid = EncoderSettings.of(settings)
    smaller = replace(grid, dimensions=min(grid.dimensions, 48))
    smallest = replace(grid, dimensions=min(grid.dimensions, 40))
    return [
        Channel(upright, grid, 0.2, half="even"),
        Channel(upright, grid, 0.02, half="odd"),
        Channel(upright, replace(grid, cells=(2,)), 0.13, rings=True, half="even"),
        Channel(unsigned, smaller, 0.22, half="even"),
        Channel(unsigned, smaller, 0.02, half="odd"),
        Channel(turned, replace(grid, cells=(2,)), 0.29, rings=True),
        Channel(colour, smallest, 0.06, half="even"),
        Channel(colour, replace(smallest, cells=(2,)), 0.06, rings=True, half="even"),
    ]


def _pretrained(settings: Settings) -> list[Channel]:
    """Words and the mean of the later blocks' patch tokens, and the class token."""
    late, last = Network.at(settings, 0.75), Network.at(settings, 1)
    words = EncoderSettings.of(settings)
    # VLAD with a single word is the mean, less the training pictures' mean.
    mean = replace(words, encoder="vlad", words=1, dimensions=0, cells=(1,), power=1, word_norm=0)
    return [
        Channel(late, words, 0.3),
        Channel(last, words, 0.2),
        Channel(late, mean, 0.1),
        Channel(last, mean, 0.2),
        Channel(Network.at(settings, 1, "class"), mean, 0.2),
    ]


_RECIPES = {"flat": _flat, "auto": _auto, "pretrained": _pretrained}
