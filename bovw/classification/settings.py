"""Every parameter of the classifier, gathered from the stages that read them.

The command line, sweeps, model files and the scikit-learn estimators all use these declarations.
They import no numerical library, so that help comes at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from bovw.encoding.settings import WITH_MOMENTS, EncoderSettings
from bovw.features import extractor_class
from bovw.features.settings import DescriptorSettings
from bovw.support.errors import InputError
from bovw.support.parameters import parameter
from bovw.svm.settings import ADDITIVE, SvmSettings
lazy from bovw.classification.recipes import RECIPES, Recipe


@dataclass(kw_only=True, eq=False)
class Settings(SvmSettings, EncoderSettings, DescriptorSettings):
    """The settings of every stage, from resizing a picture to training the SVMs."""

    recipe: str = parameter(
        "flat",
        "the channels that the other settings spell out, or a list whose weights are learned",
        choices=("flat", "auto", "pretrained"),
    )

    def check(self) -> None:
        super().check()
        recipe = recipe_of(self)
        if not recipe.accepts(self):
            raise InputError(recipe.needs)
        if self.kernel in ADDITIVE and self.encoder in WITH_MOMENTS:
            raise InputError(
                f"The {self.kernel} kernel compares histograms, and {self.encoder} vectors "
                "have negative entries; use kernel=linear, rbf or poly."
            )


#: Each setting's default, meaning and allowed values, by its name.
PARAMETERS = Settings.rules()
#: The setting that each spelling stands for, in lower case. S and K are the literature's letters.
_SPELLINGS = {name.lower(): name for name in PARAMETERS} | {
    "s": "size",
    "k": "words",
    "color": "colour",
    "center": "centre",
}


def recipe_of(settings: Settings) -> Recipe:
    """The recipe that makes a list of channels from these settings."""
    return RECIPES[settings.recipe]


def parameter_name(spelling: str) -> str:
    """The declared name for what the user wrote, such as `words` for `K`."""
    key = spelling.strip().lower().replace("-", "_")
    if key in _SPELLINGS:
        return _SPELLINGS[key]
    close = get_close_matches(key, _SPELLINGS, n=1)
    hint = f"did you mean {_SPELLINGS[close[0]]}?" if close else "`bovw settings` lists them."
    raise InputError(f"There is no setting named {spelling!r}; {hint}")


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A checked copy of `settings` with some values replaced.

    Some settings follow others, unless `changes` names them too. A new descriptor brings its usual
    settings, such as its step and scales. A change to or from the vlad and fisher encoders resets
    `words`, because those two need far fewer.
    """
    named = {parameter_name(name): value for name, value in changes.items()}
    descriptor = PARAMETERS["descriptor"].check(
        "descriptor", named.get("descriptor", settings.descriptor)
    )
    if descriptor != settings.descriptor:
        named = {**extractor_class(descriptor).usual_settings, **named}
    had_moments = settings.encoder in WITH_MOMENTS
    has_moments = named.get("encoder", settings.encoder) in WITH_MOMENTS
    if has_moments != had_moments:
        named.setdefault("words", None)  # None asks for the encoder's usual number
    return Settings(**settings.values() | named).checked()
