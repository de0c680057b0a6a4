"""From --preset, --config and --set to the settings that they ask for."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any, NamedTuple

from bovw.classification.config import read_config
from bovw.classification.effects import refuse_unused, unused_by_recipe, unused_settings
from bovw.classification.presets import DEMO, PRESETS
from bovw.classification.settings import PARAMETERS, Settings, changed, parameter_name
from bovw.cli.console import note
from bovw.support.errors import InputError
from bovw.support.parameters import show
from bovw.support.text import listed


class Choice(NamedTuple):
    """Settings, and a sentence on where they come from."""

    settings: Settings
    in_words: str


def chosen_settings(options: Namespace, unasked: str = "default", tuned: bool = False) -> Choice:
    """A preset, changed by --config and then by --set.

    Without --preset it is the `unasked` one, or `default` if that cannot take the changes.
    Settings that are to be `tuned` may name what only another kernel or encoder would use.
    """
    typed = typed_settings(options)
    from_file = read_config(options.config) if options.config else {}
    is_whole_file = from_file.keys() == PARAMETERS.keys()

    preset = options.preset or unasked
    reason = ""
    if not options.preset and unasked != "default":
        refused = _not_taken(unasked, from_file | typed)
        if refused:
            preset = "default"
            reason = f", since {unasked} cannot take {listed(refused)}"

    is_demo = getattr(options, "demo", False) and preset == "default"
    start = Settings(**(DEMO if is_demo else PRESETS[preset]))
    settings = changed(changed(start, from_file), typed)

    unused = unused_by_recipe(settings) if tuned else unused_settings(settings)
    refuse_unused(typed, unused)
    if is_whole_file:
        return Choice(settings, f"The settings are those of {options.config}.")
    # A file that was saved must go on opening, so it gets a warning in place of the error.
    for name in from_file:
        if name in unused:
            note(f"warning: {options.config}: {name} has no effect {unused[name]}.")
    return Choice(settings, f"The preset is {preset}{reason}.")


def _not_taken(preset: str, changes: Mapping[str, Any]) -> list[str]:
    """The changes that a preset's recipe would refuse or ignore, as they are typed."""
    start = Settings(**PRESETS[preset])
    refused = []
    for name, value in changes.items():
        trial = Settings(**start.values() | {name: value})
        is_taken = trial.recipe == start.recipe and trial.fits_its_recipe()
        if not is_taken or name in unused_by_recipe(trial):
            refused.append(f"{name}={show(value)}")
    return refused


def typed_settings(options: Namespace) -> dict[str, Any]:
    """The values given with --set."""
    typed = {}
    for assignment in options.set:
        spelling, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, such as K=400, not {assignment!r}.")
        name = parameter_name(spelling)
        typed[name] = PARAMETERS[name].parse(name, text)
    return typed
