"""Every parameter of the classifier, gathered from the stages that read them.

The command line, sweeps, model files and the scikit-learn estimators all use these declarations.
They import no numerical library, so that help comes at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from bovw.encoding.settings import WITH_MOMENTS, EncoderSettings
from bovw.features.settings import DescriptorSettings
from bovw.support.errors import InputError
from bovw.support.parameters import parameter
from bovw.svm.settings import ADDITIVE, SvmSettings

#: The grid that courses use with `cv2.SIFT`, which is too slow for the default one.
CLASSIC_GRID: dict[str, Any] = {"step": 10, "scales": (4, 8, 12, 16)}

_RECIPE_NEEDS = {
    "auto": "The auto recipe pairs each word with its mirror image; it needs encoder=fisher, "
    "vocabularies=1, dimensions above 0, an even K, and kernel=linear, rbf or poly.",
    "pretrained": "The pretrained recipe needs descriptor=network, and kernel=linear, rbf or poly.",
}


@dataclass(kw_only=True, eq=False)
class Settings(SvmSettings, EncoderSettings, DescriptorSettings):
    """The whole pipeline."""

    recipe: str = parameter(
        "flat",
        "the channels that the other settings spell out, or a list whose weights are learned",
        choices=("flat", "auto", "pretrained"),
    )

    def fits_its_recipe(self) -> bool:
        """Whether the other settings are such as `_RECIPE_NEEDS` asks for."""
        if self.recipe == "flat":
            return True
        if self.kernel in ADDITIVE:
            return False
        if self.recipe == "pretrained":
            return self.descriptor == "network"
        pairs_words = self.encoder == "fisher" and self.vocabularies == 1 and self.words % 2 == 0
        return pairs_words and self.dimensions > 0

    def check(self) -> None:
        super().check()
        if not self.fits_its_recipe():
            raise InputError(_RECIPE_NEEDS[self.recipe])
        if self.kernel in ADDITIVE and self.encoder in WITH_MOMENTS:
            raise InputError(
                f"The {self.kernel} kernel compares histograms, and {self.encoder} vectors "
                "have negative entries; use kernel=linear, rbf or poly."
            )


PARAMETERS = Settings.rules()
_SPELLINGS = {name.lower(): name for name in PARAMETERS} | {
    "s": "size",
    "k": "words",
    "color": "colour",
    "center": "centre",
}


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

    Unless they are given too, the grid follows a change to OpenCV's SIFT, and K one of encoder.
    """
    named = {parameter_name(name): value for name, value in changes.items()}
    turns_to_opencv = named.get("descriptor") == "opencv" and settings.descriptor != "opencv"
    if turns_to_opencv:
        named = CLASSIC_GRID | named
    had_moments = settings.encoder in WITH_MOMENTS
    has_moments = named.get("encoder", settings.encoder) in WITH_MOMENTS
    if has_moments != had_moments:
        named.setdefault("words", None)
    return Settings(**settings.values() | named).checked()
