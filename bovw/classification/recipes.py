"""From settings to the list of channels that they stand for."""

from bovw.classification.settings import Settings
from bovw.encoding.channel import Channel
from bovw.encoding.vectoriser import Vectoriser
from bovw.features.extractor import flat_extractors, framing_for


def planned(settings: Settings) -> Vectoriser:
    """The channels, before anything is learned."""
    shares = flat_extractors(settings)
    channels = [Channel.of(extractor, settings, share) for extractor, share in shares.items()]
    return Vectoriser(framing_for(settings, shares), channels)
