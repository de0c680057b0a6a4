"""Declaring a parameter once, with what is needed to explain it, parse it and check it.

A group of settings is a dataclass that derives from `Parameters`, with fields such as

    step: int = parameter(4, "pixels between grid points", 1, 2048)

`parameter` attaches a `Parameter` to the field. That is the field's rule: its default, its meaning
and its allowed values, here 1 to 2048.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Self

from bovw.support.errors import InputError

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """A parameter's meaning and its allowed values, which are of the default's type."""

    default: Any
    meaning: str
    low: float = 0
    high: float = 0
    choices: Collection[str] = ()

    def allowed(self) -> str:
        """The allowed values, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if isinstance(self.default, bool):
            return "true or false"
        if isinstance(self.default, str):
            return "a name"
        kinds = {int: "a whole number", float: "a number", tuple: "different whole numbers"}
        return f"{kinds[type(self.default)]} from {show(self.low)} to {show(self.high)}"

    def check(self, name: str, value: Any) -> Any:
        """The value as the default's type, or an InputError if it is not allowed."""
        kind = type(self.default)
        if hasattr(value, "tolist"):  # one of NumPy's numbers or arrays
            value = value.tolist()
        if kind is tuple:
            items = list(value) if isinstance(value, list | tuple | range) else [value]
            all_fit = all(self._fits(item, Integral) for item in items)
            if items and all_fit and len(set(items)) == len(items):
                return tuple(sorted(int(item) for item in items))
        elif kind is str:
            if isinstance(value, str) and value and (not self.choices or value in self.choices):
                return str(value)
        elif kind is bool:
            if isinstance(value, bool):
                return value
        elif self._fits(value, Integral if kind is int else Real):
            return kind(value)
        raise InputError(f"{name} must be {self.allowed()}, not {value!r}.")

    def parse(self, name: str, text: str) -> Any:
        """The value that `text` spells, or an InputError if it is not allowed."""
        try:
            value = self._converted(text)
        except KeyError, ValueError:
            value = text  # `check` refuses it, and says what is allowed
        return self.check(name, value)

    def _converted(self, text: str) -> Any:
        kind = type(self.default)
        if kind is str and not self.choices:  # a free name keeps its letter case
            return text
        cleaned = text.strip().lower()
        if kind is tuple:
            return [int(item) for item in cleaned.strip("[]()").replace(",", " ").split()]
        if kind is bool:
            return _BOOLEANS[cleaned]
        return kind(cleaned)

    def _fits(self, value: Any, kind: type) -> bool:
        is_number = isinstance(value, kind) and not isinstance(value, bool)
        return is_number and self.low <= value <= self.high


def parameter[Value](
    default: Value,
    meaning: str,
    low: float = 0,
    high: float = 0,
    choices: Collection[str] = (),
    start_unset: bool = False,
) -> Value:
    """A dataclass field that carries its `Parameter`.

    With `start_unset` the field starts as None, and `Parameters.when_unset` chooses its value from
    the other settings.
    """
    declared = Parameter(default, meaning, low, high, choices)
    start: Any = None if start_unset else default
    return field(default=start, metadata={"parameter": declared})


@dataclass(kw_only=True, eq=False)
class Parameters:
    """The base of every group of settings. Values are checked when they are used, not when set."""

    @classmethod
    def rules(cls) -> dict[str, Parameter]:
        """Each parameter's meaning and allowed values."""
        return {each.name: each.metadata["parameter"] for each in fields(cls) if each.metadata}

    @classmethod
    def of(cls, settings: Parameters) -> Self:
        """Copy this class's parameters out of `settings`, which may have more, and check them."""
        values = settings.values()
        copy = cls(**{name: values[name] for name in cls.rules()})
        copy.check()
        return copy

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> Self:
        """The settings that a saved file holds.

        A parameter that was added after the file was written gets its default. So a new parameter's
        default must do what the package did without that parameter.
        """
        values = {name: saved.get(name, rule.default) for name, rule in cls.rules().items()}
        return cls(**values).checked()

    @classmethod
    def field(cls, name: str, default: Any = None) -> Any:
        """Declare this class's parameter `name` in another class, perhaps with a new default."""
        rule = cls.rules()[name]
        if default is not None:
            rule = replace(rule, default=default)
        return field(default=rule.default, metadata={"parameter": rule})

    def checked(self) -> Self:
        """A copy whose values are allowed and fit together."""
        return self.of(self)

    def values(self) -> dict[str, Any]:
        """Every value, in its parameter's own type, with those that are unset filled in."""
        given = {name: getattr(self, name) for name in self.rules()}
        for name, value in self.when_unset().items():
            if given[name] is None:
                given[name] = value
        return {name: rule.check(name, given[name]) for name, rule in self.rules().items()}

    def when_unset(self) -> dict[str, Any]:
        """The value to use for each `start_unset` parameter, if it is still None."""
        return {}

    def check(self) -> None:
        """Raise InputError unless the values fit together."""


def show(value: object) -> str:
    """A value as it is typed after `--set name=`."""
    if isinstance(value, tuple | list):
        return ",".join(map(show, value))
    if isinstance(value, float):
        return f"{value:.10g}"
    return str(value).lower() if isinstance(value, bool) else str(value)
