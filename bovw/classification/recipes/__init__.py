"""The lists of channels that presets stand for.

A channel is one way to turn a picture into a vector: a kind of descriptor, an encoding and a
weight. A recipe makes a list of channels from the settings, and knows which settings it reads.
Every preset names its recipe in the setting `recipe`.
"""

from bovw.classification.recipes.auto import Auto
from bovw.classification.recipes.flat import Flat
from bovw.classification.recipes.pretrained import Pretrained
from bovw.classification.recipes.recipe import Recipe

RECIPES: dict[str, Recipe] = {"flat": Flat(), "auto": Auto(), "pretrained": Pretrained()}
