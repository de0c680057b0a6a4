"""From a preset, a config file and a user's own changes to the settings that they ask for."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bovw.api.arguments import as_path
from bovw.classification.config import checked_values, read_config
from bovw.classification.effects import refuse_unused, unused_by_recipe, unused_settings
from bovw.classification.presets import DEMO, preset_values
from bovw.classification.settings import PARAMETERS, Settings, changed, recipe_of
from bovw.support.errors import InputError
from bovw.support.parameters import show
from bovw.support.text import listed

log = logging.getLogger(__name__)


class ChosenSettings(NamedTuple):
    """Settings, and where they come from."""

    settings: Settings
    #: Such as "The preset is auto."
    in_words: str
    #: The values that the user named, which tuning leaves alone.
    fixed: dict[str, Any]
    #: Whether the usual preset could not take the changes, and gave way to `default`.
    gave_way: bool = False


def choose_settings(
    preset: str | None,
    config: str | Path | None,
    changes: Mapping[str, Any] | None,
    *,
    usual_preset: str = "default",
    for_tuning: bool = False,
    for_demo: bool = False,
) -> ChosenSettings:
    """A preset's settings, changed by the `config` file and then by `changes`.

    If no preset is named it is the usual one, or `default` if that cannot take the changes. A
    change that has no effect is refused, unless tuning may yet give it one.
    """
    if not isinstance(changes, Mapping | None):
        raise InputError(f'settings must be a dictionary, such as {{"K": 400}}, not {changes!r}.')
    fixed = checked_values(changes or {})
    is_complete = fixed.keys() == PARAMETERS.keys()
    if is_complete and preset is not None:
        raise InputError(
            f"Every setting is given, so the preset {preset} would have no effect; drop it, or "
            "tune with that preset."
        )
    from_file = read_config(as_path("config", config)) if config else {}

    reason = ""
    if preset is None:
        preset = usual_preset
        refused = [] if preset == "default" else _not_taken(preset, from_file | fixed)
        if refused:
            reason = f", since {preset} cannot take {listed(refused)}"
            preset = "default"

    start = DEMO if for_demo and preset == "default" else preset_values(preset)
    settings = changed(changed(Settings(**start), from_file), fixed)

    # Tuning gives every setting, and some of those always have no effect.
    unused = unused_by_recipe(settings) if for_tuning else unused_settings(settings)
    if is_complete:
        return ChosenSettings(settings, "Every setting was given.", fixed)
    refuse_unused(fixed, unused)
    if from_file.keys() == PARAMETERS.keys():
        return ChosenSettings(settings, f"The settings are those of {config}.", fixed)
    # A file that was saved must go on opening, so it gets a warning in place of the error.
    for name in from_file:
        if name in unused:
            log.warning(f"{config}: {name} has no effect {unused[name]}.")
    return ChosenSettings(
        settings, f"The preset is {preset}{reason}.", fixed, gave_way=bool(reason)
    )


def _not_taken(preset: str, changes: Mapping[str, Any]) -> list[str]:
    """The changes that a preset's recipe would refuse or ignore, as they are typed."""
    start = Settings(**preset_values(preset))
    refused = []
    for name, value in changes.items():
        trial = Settings(**start.values() | {name: value})
        is_taken = trial.recipe == start.recipe and recipe_of(trial).accepts(trial)
        if not is_taken or name in unused_by_recipe(trial):
            refused.append(f"{name}={show(value)}")
    return refused
