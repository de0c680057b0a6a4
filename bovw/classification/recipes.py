"""From settings to the list of channels that they stand for."""

from dataclasses import replace

from bovw.classification.settings import Settings
from bovw.encoding.channel import Channel
from bovw.encoding.settings import EncoderSettings
from bovw.encoding.vectoriser import Vectoriser
from bovw.features.colour import Colour
from bovw.features.extractor import flat_extractors, framing_for
from bovw.features.pyramid_sift import PyramidSift


def planned(settings: Settings) -> Vectoriser:
    """The channels, before anything is learned. Weights that are learned start from these."""
    channels = _RECIPES[settings.recipe](settings)
    return Vectoriser(framing_for(settings, (c.extractor for c in channels)), channels)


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


_RECIPES = {"flat": _flat, "auto": _auto}
