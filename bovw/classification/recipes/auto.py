"""The recipe of the `auto` preset: eight channels, whose weights are learned.

A channel is one way to turn a picture into a vector, and a recipe is a list of channels. Whether
position, rotation or mirroring matters depends on the task. So some of these channels notice each
of those changes and others ignore it, and training gives weight to the channels that help.

- Visual words that are pooled in a grid of cells tell where things are. Words that are pooled in
  rings around the picture's centre stay in their ring when the picture is rotated.
- Let v be a picture's vector and m that of its mirror image. The "even" half, v + m, ignores
  mirroring. The "odd" half, v - m, tells left from right. encoding/mirror.py computes both.
"""

from dataclasses import replace

from bovw.classification.recipes.recipe import Recipe
from bovw.encoding.channel import Channel
from bovw.encoding.settings import EncoderSettings
from bovw.features.colour import Colour
from bovw.features.pyramid_sift import ROTATION_INVARIANT, PyramidSift
from bovw.support.text import counted
from bovw.svm.settings import ADDITIVE
lazy from bovw.classification.settings import Settings

#: Unsigned SIFT has 64 numbers and colour has 96, against SIFT's 128, so PCA keeps fewer of them.
_UNSIGNED_DIMENSIONS = 48
_COLOUR_DIMENSIONS = 40
#: In a channel with rings, the setting `cells` is the number of rings.
_TWO_RINGS = (2,)


class Auto(Recipe):
    """Three forms of dense SIFT and a colour descriptor, each encoded as Fisher vectors."""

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
        # Unsigned SIFT takes an edge from dark to light for the same as one from light to dark.
        unsigned = PyramidSift(form="unsigned", step=step, scales=scales)
        # Rotation-invariant SIFT is the slowest. To save time its patches lie a third further
        # apart, and it skips the first and the last scale if there are others.
        wider_step = step + step // 3
        inner_scales = scales[1:-1] or scales
        invariant = PyramidSift(form=ROTATION_INVARIANT, step=wider_step, scales=inner_scales)
        colour = Colour(step=8, scales=(2, 4, 8, 16), shrink=True)

        # How each kind of descriptor is encoded and pooled.
        dimensions = settings.dimensions
        sift_grid = EncoderSettings.of(settings)
        sift_rings = replace(sift_grid, cells=_TWO_RINGS)
        unsigned_grid = replace(sift_grid, dimensions=min(dimensions, _UNSIGNED_DIMENSIONS))
        colour_grid = replace(sift_grid, dimensions=min(dimensions, _COLOUR_DIMENSIONS))
        colour_rings = replace(colour_grid, cells=_TWO_RINGS)

        # Learning starts from these weights. Left and right count for little at first.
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
