"""Reading and writing part models in the text format of FFLD, a C++ detector.

A file is numbers separated by white space. It starts with the number of components. Each component
has its number of filters and its bias, and then the filters: the root first, then the parts (see
`mixture.py`). docs/model-files.md describes the format in full.
"""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from bovw.detection.parts.mixture import SCALE_SQUARE, Component, Part, moves_in_scale
from bovw.detection.windows.pyramid import CELL_FEATURES
from bovw.support.archive import ModelFileError
from bovw.support.errors import InputError, naming
from bovw.support.files import write_text

# Limits on a file that is read. A published model has 6 components of 9 filters, 70,000 weights and
# under 1 MB.
MAX_BYTES = 64 * 2**20
MAX_COMPONENTS = 100
MAX_FILTERS = 1000
MAX_SIDE = 200
_LARGEST_NUMBER = 1e6


def write_mixture(path: Path, components: Sequence[Component]) -> None:
    """Write every number with as many digits as it takes to read it back the same."""
    lines = [str(len(components))]
    for component in components:
        lines.append(f"{1 + len(component.parts)} {_joined([component.bias])}")
        root = Part(component.root, anchor=(0, 0), deformation=np.zeros(6))
        for part in (root, *component.parts):
            anchor = (*part.anchor, 0)  # x, y and z
            lines.append(_joined([*part.weights.shape, *anchor, *part.deformation]))
            lines += map(_joined, part.weights.reshape(len(part.weights), -1))
        lines.append("")
    write_text(path, "\n".join(lines))


def _joined(numbers: Iterable[object]) -> str:
    return " ".join(str(number).removesuffix(".0") for number in numbers)


def read_mixture(path: Path) -> list[Component]:
    """Read the components of a model file, mirrored ones included."""
    try:
        with naming(path):
            if zipfile.is_zipfile(path):
                raise InputError("the file is not a part model; give one from --method dpm.")
            if path.stat().st_size > MAX_BYTES:
                raise InputError("the file is over the limit of 64 MB for an FFLD model.")
            return _Reader(path.read_text("utf-8-sig").split()).mixture()
    except InputError as error:
        raise ModelFileError(str(error)) from None


class _Reader:
    """Reads a model's numbers in order, and remembers where it is for the error messages."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.position = 0
        self.place = "the start"
        self.filters_left = MAX_FILTERS

    def mixture(self) -> list[Component]:
        count = self.whole("the number of components", 1, MAX_COMPONENTS)
        components = [self.component(number) for number in range(1, count + 1)]
        if self.position < len(self.words):
            raise InputError(
                f"text follows the last of its {count} components; correct that count or copy the "
                "file again."
            )
        in_scale = [
            part.deformation[SCALE_SQUARE] for component in components for part in component.parts
        ]
        if moves_in_scale(components) and max(in_scale) >= 0:
            raise InputError("a 3D model's deformation e must be negative in every part.")
        return components

    def component(self, number: int) -> Component:
        self.place = f"component {number}"
        count = self.whole("the number of filters", 1, self.filters_left)
        self.filters_left -= count
        bias = float(self.numbers(1)[0])
        filters = []
        for index in range(count):
            which = f"part {index}" if index else "root"
            self.place = f"component {number}, {which}"
            filters.append(self.filter(is_root=index == 0))
        return Component(filters[0].weights, filters[1:], bias)

    def filter(self, is_root: bool) -> Part:
        rows = self.whole("the number of rows", 1, MAX_SIDE)
        columns = self.whole("the number of columns", 1, MAX_SIDE)
        features = self.numbers(1)[0]
        if features != CELL_FEATURES:
            kind = " (with colour and texture)" if features == 48 else ""
            raise self.fault(f"cells have {features:g} features{kind}, and only 32 are supported")
        reach = 0 if is_root else 2 * MAX_SIDE
        x = self.whole("the anchor's x", -reach, reach)
        y = self.whole("the anchor's y", -reach, reach)
        self.whole("the anchor's z", 0, 0)  # only checked, since it must be 0
        deformation = self.numbers(6)
        # Moving must cost something, so the coefficients of dx² and dy² must be negative. A root
        # never moves, so its deformation is ignored, as in FFLD. Some converted models have one.
        if not is_root and deformation[[0, 2]].max() >= 0:
            raise self.fault("the deformation's a and c must be negative")
        weights = self.numbers(rows * columns * CELL_FEATURES).reshape(rows, columns, CELL_FEATURES)
        return Part(weights, (x, y), deformation)

    def whole(self, meaning: str, low: int, high: int) -> int:
        """Read a whole number from `low` to `high`. `meaning` names it in the error message."""
        value = self.numbers(1, np.inf)[0]
        if not (low <= value <= high and value.is_integer()):
            allowed = f"a whole number from {low} to {high}" if low != high else str(low)
            raise self.fault(f"{meaning} is {value:.10g}, but must be {allowed}")
        return int(value)

    def numbers(self, count: int, largest: float = _LARGEST_NUMBER) -> np.ndarray:
        words = self.words[self.position : self.position + count]
        self.position += count
        if len(words) < count:
            raise InputError(f"the file is cut short at {self.place}; copy it again.")
        try:
            values = np.array([float(word) for word in words])
        except ValueError as error:
            _, _, word = str(error).partition(": ")  # Python's message ends with the bad word
            raise self.fault(f"{word[:40]} is not a number") from None
        if not (np.abs(values) <= largest).all():
            raise self.fault(f"the number {words[np.abs(values).argmax()][:40]} is impossible")
        return values

    def fault(self, problem: str) -> InputError:
        return InputError(f"at {self.place}, {problem}; give a model from bovw or FFLD.")
