"""Checking the header of a saved classifier, so that a damaged file fails at once and clearly.

The header is the file's JSON part, and docs/model-files.md describes the format.
Settings, extractors and encodings check their own values as they are restored.
"""

from collections.abc import Mapping
from typing import Any

from bovw.features.settings import DescriptorSettings
from bovw.support.errors import InputError
from bovw.support.parameters import Parameter

# The rules for the header's values, as Parameter(example, meaning, lowest, highest). A value must
# have the example's type. A rule's `check` raises InputError for any value that breaks it.
_FLAG = Parameter(False, "a flag")
_COUNT = Parameter(1, "a count", 1, 10**9)
_WEIGHT = Parameter(1.0, "a weight", 0, 1e6)
_POSITIVE = Parameter(1.0, "a divisor or factor", 1e-9, 1e9)
_NUMBER = Parameter(0.0, "a score or a pixel's value", -1e30, 1e30)
_HALF = Parameter("whole", "the part of a code that is kept", choices=("whole", "even", "odd"))


def check_header(header: Mapping[str, Any]) -> None:
    """Raise InputError, with the entry's name, unless the values are such as training gives."""
    _check_classes(header["classes"])
    _check_list("class_sizes", header["class_sizes"], len(header["classes"]), _COUNT)
    _POSITIVE.check("sharpness", header["sharpness"])
    if not isinstance(header.get("findings", ""), str):
        raise InputError("findings must be text.")
    _check_preprocessing(header["framing"])
    if not header["channels"]:
        raise InputError("channels must list one or more.")
    for channel in header["channels"]:
        _WEIGHT.check("weight", channel["weight"])
        _FLAG.check("rings", channel["rings"])
        _HALF.check("half", channel["half"])
    if "novelty" in header:
        _check_novelty(header["novelty"])


def _check_classes(classes: Any) -> None:
    kinds = {type(label) for label in classes} if isinstance(classes, list) else set()
    is_one_kind = kinds in ({str}, {bool}, {int}, {float}, {int, float})
    if not is_one_kind or len(set(classes)) < len(classes):
        raise InputError("classes must be different names, or different numbers.")
    if float in kinds:
        _check_list("classes", classes, len(classes), _NUMBER)


def _check_preprocessing(preprocessing: Mapping[str, Any]) -> None:
    DescriptorSettings.rules()["size"].check("size", preprocessing["size"])
    _FLAG.check("keep_shape", preprocessing["keep_shape"])
    _FLAG.check("colour", preprocessing["colour"])
    _check_scale("scale", preprocessing.get("scale"))


def _check_novelty(novelty: Mapping[str, Any]) -> None:
    """Check the saved fields of a `Novelty`; novelty.py says what they mean."""
    _check_list("typical", novelty["typical"], 2, _NUMBER)
    _check_list("deviations", novelty["deviations"], 2, _POSITIVE)
    _NUMBER.check("least_contrast", novelty["least_contrast"])
    if novelty["cut"] is not None:
        _NUMBER.check("cut", novelty["cut"])
    _check_scale("usual_scale", novelty.get("usual_scale"))


def _check_scale(name: str, scale: Any) -> None:
    """A scale is None, or a range of pixel values as [low, high]."""
    if scale is not None:
        _check_list(name, scale, 2, _NUMBER)
        if scale[0] >= scale[1]:
            raise InputError(f"{name} must rise, not {scale}.")


def _check_list(name: str, values: Any, count: int, rule: Parameter) -> None:
    if not isinstance(values, list) or len(values) != count:
        raise InputError(f"{name} must list {count} numbers.")
    for value in values:
        rule.check(f"each of {name}", value)
