"""The recipe of the `auto` preset: eight channels, whose weights are learned."""

from dataclasses import replace

from bovw.classification.recipes.recipe import Recipe
from bovw.encoding.channel import Channel
from bovw.encoding.settings import EncoderSettings
from bovw.features.colour import Colour
from bovw.features.pyramid_sift import PyramidSift
from bovw.support.text import counted
from bovw.svm.settings import ADDITIVE
lazy from bovw.classification.settings import Settings


class Auto(Recipe):
    """Four kinds of descriptor, pooled so that some channels see position and mirroring.

    The others are blind to those, so the weights can suit the channels to the pictures.
    """

    learns_weights = True
    gives_findings = True
    unread_settings = ("descriptor", "bands", "colour", "backbone", "precision", "search")
    needs = (
        "The auto recipe pairs each word with its mirror image; it needs encoder=fisher, "
        "vocabularies=1, dimensions above 0, an even K, and kernel=linear, rbf or poly."
    )

    def accepts(self, settings: Settings) -> bool:
        return (
            settings.encoder == "fisher"
            and settings.vocabularies == 1
            and settings.dimensions > 0
            and settings.words % 2 == 0
            and settings.kernel not in ADDITIVE
        )

    def channels(self, settings: Settings) -> list[Channel]:
        step = settings.step
        scales = settings.scales
        upright = PyramidSift(form="upright", step=step, scales=scales)
        unsigned = PyramidSift(form="unsigned", step=step, scales=scales)
        # Rotation-invariant SIFT is the slowest, so it has a sparser grid and fewer scales.
        inner_scales = scales[1:-1] or scales
        invariant = PyramidSift(form="turned", step=step + step // 3, scales=inner_scales)
        colour = Colour(step=8, scales=(2, 4, 8, 16), shrink=True)

        sift_grid = EncoderSettings.of(settings)
        sift_rings = replace(sift_grid, cells=(2,))
        # These descriptors are shorter, and need fewer PCA dimensions.
        unsigned_grid = replace(sift_grid, dimensions=min(settings.dimensions, 48))
        colour_grid = replace(sift_grid, dimensions=min(settings.dimensions, 40))
        colour_rings = replace(colour_grid, cells=(2,))

        # The even half of a vector is the same for a mirrored picture, and the odd half is not.
        return [
            Channel(upright, sift_grid, weight=0.2, half="even"),
            Channel(upright, sift_grid, weight=0.02, half="odd"),
            Channel(upright, sift_rings, weight=0.13, rings=True, half="even"),
            Channel(unsigned, unsigned_grid, weight=0.22, half="even"),
            Channel(unsigned, unsigned_grid, weight=0.02, half="odd"),
            Channel(invariant, sift_rings, weight=0.29, rings=True),
            Channel(colour, colour_grid, weight=0.06, half="even"),
            Channel(colour, colour_rings, weight=0.06, rings=True, half="even"),
        ]

    def in_words(self, settings: Settings) -> str:
        return (
            f"Dense SIFT describes it at {counted(len(settings.scales), 'scale')}: upright, "
            "without the sign of its gradients, and, at fewer scales, rotated to each patch's own "
            "direction. Local colour statistics describe it too. Each kind of descriptor gets its "
            "own vocabulary after PCA, and Fisher vectors are pooled into "
            f"{len(self.channels(settings))} channels, over a grid of cells or over rings, which "
            "ignore rotation. Some keep what a picture shares with its mirror image, and some the "
            "rest. The channels' weights are learned from the training pictures, by a few "
            "gradient steps on the leave-one-out loss of a least-squares SVM, and negligible "
            "channels are dropped. Where orientation counts for little, a small set also trains "
            "on rotated copies, unless they cost accuracy."
        )
