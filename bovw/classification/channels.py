"""Building a model's channels and its preprocessing from the settings.

A channel is one way to turn a picture into a vector: a kind of descriptor, an encoding and a
weight. The preprocessing says how a picture is resized before any channel describes it.
"""

from dataclasses import replace

from bovw.classification.settings import Settings, recipe_of
from bovw.data.pictures import Preprocessing
from bovw.encoding.channel import Channel
from bovw.encoding.vectoriser import check_length, header_entries
from bovw.features.extractor import preprocessing_for
from bovw.support.cache import Cache


def build_channels(settings: Settings, network_cache: Cache | None = None) -> list[Channel]:
    """The channels of a model with these settings. By default they are dense SIFT and colour.

    A pretrained network keeps its descriptors in `network_cache`, if there is one.
    """
    channels = recipe_of(settings).channels(settings)
    check_length(channels)
    if network_cache is None:
        return channels
    return [
        replace(channel, extractor=channel.extractor.with_cache(network_cache))
        for channel in channels
    ]


def build_preprocessing(settings: Settings) -> Preprocessing:
    """How a model with these settings resizes its pictures."""
    return preprocessing_for(settings, [channel.extractor for channel in build_channels(settings)])


def cache_key(settings: Settings) -> object:
    """Plain data that identifies these settings in a cache of results.

    It includes the channels, so that it also changes when a pretrained network's weights do.
    """
    channels = header_entries(build_preprocessing(settings), build_channels(settings))
    return settings.values(), channels
