"""Which settings have no effect, given the others. They are refused, and left out of reports."""

from collections.abc import Iterable, Mapping

from bovw.classification.settings import Settings
from bovw.encoding.settings import WITH_MOMENTS
from bovw.support.errors import InputError

#: A recipe lists its own channels, and so never reads these.
_UNREAD = {
    "flat": [],
    "auto": ["descriptor", "bands", "colour", "backbone", "precision", "search"],
    "pretrained": ["step", "scales", "bands", "colour"],
}


def unused_by_recipe(settings: Settings) -> dict[str, str]:
    """Each setting that the recipe never reads, with the words that say so."""
    when = f"with the {settings.recipe} preset"
    unused = dict.fromkeys(_UNREAD[settings.recipe], when)
    if settings.shape == "both" and settings.recipe != "flat":
        unused["shape"] = f"as both {when}"
    return unused


def unused_settings(settings: Settings) -> dict[str, str]:
    """Each setting that has no effect, with the words that say when."""
    unused: dict[str, str] = {}
    descriptor = f"with descriptor={settings.descriptor}"
    if settings.descriptor == "network":
        unused |= dict.fromkeys(["step", "scales", "bands"], descriptor)
    else:
        unused |= dict.fromkeys(["backbone", "precision"], descriptor)
    if settings.descriptor == "colour":
        unused |= dict.fromkeys(
            ["bands", "colour", "root", "dimensions", "vocabularies"], descriptor
        )
    if settings.shape == "both" and settings.descriptor in ("network", "colour"):
        unused["shape"] = f"as both {descriptor}"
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
