"""How results show themselves, at a Python prompt and in a notebook."""

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence

lazy import pandas as pd

from bovw.classification.metrics import RATES, ByClass

#: Longer or wider tables are shown with a gap in the middle.
_MOST_SHOWN = 30


class Displayed(ABC):
    """A result that shows itself as some sentences and tables."""

    @abstractmethod
    def _parts(self) -> Sequence[str | pd.DataFrame]:
        """The sentences and tables, in order."""

    def __repr__(self) -> str:
        texts = []
        for part in self._parts():
            if isinstance(part, str):
                texts.append(part)
            else:
                texts.append(part.round(3).to_string(max_rows=_MOST_SHOWN, max_cols=_MOST_SHOWN))
        return "\n\n".join(text for text in texts if text)

    def _repr_html_(self) -> str:
        blocks = []
        for part in self._parts():
            if isinstance(part, str):
                blocks.append(f"<p>{html.escape(part)}</p>" if part else "")
            else:
                blocks.append(part.round(3).to_html(max_rows=_MOST_SHOWN, max_cols=_MOST_SHOWN))
        return "".join(blocks)


def class_frame(figures: ByClass) -> pd.DataFrame:
    """Each class's figures as a row of a data frame. A rate that could not be measured is NaN."""
    frame = pd.DataFrame.from_dict(figures, orient="index").rename_axis("class")
    return frame.astype({rate: float for rate in RATES if rate in frame})


def confusion_frame(counts: Sequence[Sequence[int]], classes: Sequence[str]) -> pd.DataFrame:
    """A confusion matrix as a data frame, with a row a true class."""
    rows = pd.Index(classes, name="true")
    columns = pd.Index(classes, name="predicted")
    return pd.DataFrame(counts, rows, columns)
