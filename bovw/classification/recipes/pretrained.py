"""The recipe of the `pretrained` preset: visual words made of a frozen network's features."""

from dataclasses import replace
from pathlib import PurePath

from bovw.classification.recipes.recipe import ENCODINGS_IN_WORDS, Recipe
from bovw.encoding.channel import Channel
from bovw.encoding.settings import EncoderSettings
from bovw.features.network import Network
from bovw.support.text import counted
from bovw.svm.settings import ADDITIVE
lazy from bovw.classification.settings import Settings


class Pretrained(Recipe):
    """Five channels from a vision transformer, whose weights are learned.

    The network gives a token, which is a vector, for each patch of the picture, and a class token
    that sums the picture up. Patch tokens are taken three quarters of the way through the network
    and at its end. Each of the two sets gives a channel of visual words, and one that is the set's
    mean. The class token is the fifth channel.
    """

    learns_weights = True
    unread_settings = ("step", "scales", "bands", "colour")
    needs = "The pretrained recipe needs descriptor=network, and kernel=linear, rbf or poly."

    def accepts(self, settings: Settings) -> bool:
        return settings.descriptor == "network" and settings.kernel not in ADDITIVE

    def channels(self, settings: Settings) -> list[Channel]:
        late_patches = Network.at(settings, depth=0.75)
        last_patches = Network.at(settings, depth=1)
        class_token = Network.at(settings, depth=1, tokens="class")

        words = EncoderSettings.of(settings)
        # VLAD sums the descriptors' offsets from their word. With a single word, it points from
        # the mean of the training descriptors to the mean of this picture's.
        mean = replace(
            words, encoder="vlad", words=1, dimensions=0, cells=(1,), power=1, word_norm=0
        )
        return [
            Channel(late_patches, words, weight=0.3),
            Channel(last_patches, words, weight=0.2),
            Channel(late_patches, mean, weight=0.1),
            Channel(last_patches, mean, weight=0.2),
            Channel(class_token, mean, weight=0.2),
        ]

    def in_words(self, settings: Settings) -> str:
        return (
            f"A frozen network, {PurePath(settings.backbone).name}, gives a descriptor for each "
            "patch, three quarters of the way through it and at its end. Each kind gets a "
            f"vocabulary of {counted(settings.words, 'word')}, and becomes "
            f"{ENCODINGS_IN_WORDS[settings.encoder]} and a mean; the network's own summary of the "
            "picture joins them. Their weights are learned from the training pictures. The "
            "network may have seen pictures like these, or these very ones, in its own training."
        )
