"""The base class of recipes. A recipe turns the settings into a model's list of channels.

A channel is one way to turn a picture into a vector; see encoding/channel.py.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

from bovw.encoding.channel import Channel
lazy from bovw.classification.settings import Settings

#: What each encoder makes of a picture, for the report.
ENCODINGS_IN_WORDS = {
    "histogram": "a histogram of the nearest words",
    "soft": "each word's strongest soft assignment",
    "vlad": "a VLAD vector",
    "fisher": "a Fisher vector",
}


class Recipe(ABC):
    """Makes a list of channels from the settings."""

    #: Whether training learns the channels' weights, starting from those that `channels` gives.
    learns_weights: ClassVar[bool] = False
    #: Whether the learned weights tell what matters in the pictures, such as colour or position.
    gives_findings: ClassVar[bool] = False
    #: The settings that the recipe never reads.
    unread_settings: ClassVar[tuple[str, ...]] = ()
    #: Whether `shape=both` works: a picture is described both as a square and in its own shape.
    takes_both_shapes: ClassVar[bool] = False
    #: The error message for settings that `accepts` turns down.
    needs: ClassVar[str] = ""

    @abstractmethod
    def channels(self, settings: Settings) -> list[Channel]:
        """The channels that these settings stand for."""

    @abstractmethod
    def in_words(self, settings: Settings) -> str:
        """How a picture is described and encoded, for the report."""

    def accepts(self, settings: Settings) -> bool:
        """Whether the recipe can work with these settings."""
        return True
