"""Which settings have no effect, given the others. For example, only the rbf kernel reads `gamma`.

A user who gives such a setting gets an error, and reports leave the setting out. Each one comes
with a phrase that ends the sentence "The setting gamma has no effect ...".
"""

from collections.abc import Iterable, Mapping

from bovw.classification.settings import Settings, recipe_of
from bovw.encoding.settings import WITH_MOMENTS
from bovw.features import extractor_class
from bovw.support.errors import InputError


def unused_by_recipe(settings: Settings) -> dict[str, str]:
    """Each setting that the recipe never reads, with the phrase that says when."""
    recipe = recipe_of(settings)
    when = f"with the {settings.recipe} preset"
    unused = dict.fromkeys(recipe.unread_settings, when)
    if settings.shape == "both" and not recipe.takes_both_shapes:
        unused["shape"] = f"as both {when}"
    return unused


def unused_settings(settings: Settings) -> dict[str, str]:
    """Each setting that has no effect, with the phrase that says when."""
    extractor = extractor_class(settings.descriptor)
    when = f"with descriptor={settings.descriptor}"
    unused = dict.fromkeys(extractor.unused_settings, when)
    if settings.shape == "both" and not extractor.takes_both_shapes:
        unused["shape"] = f"as both {when}"
    if settings.encoder == "fisher":
        unused["search"] = "with encoder=fisher"
    if settings.encoder not in WITH_MOMENTS:
        unused["word_norm"] = "unless the encoder is vlad or fisher"
    if max(settings.cells) <= 2:  # all the cells lie equally far from the centre
        unused["centre"] = "unless cells is 3 or more"
    if settings.kernel != "rbf":
        unused["gamma"] = "unless kernel=rbf"
    if settings.kernel != "poly":
        unused["degree"] = "unless kernel=poly"
    return unused | unused_by_recipe(settings)


def refuse_unused(names: Iterable[str], unused: Mapping[str, str]) -> None:
    """Raise InputError if one of the settings that a user named is among the `unused`."""
    for name in names:
        if name in unused:
            raise InputError(f"The setting {name} has no effect {unused[name]}; leave it out.")
