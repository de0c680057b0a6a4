import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from bovw.classification.settings import Settings
from bovw.tuning.log import TrialLog
from bovw.tuning.outcome import Trial

TABLE = Path("trials.csv")


def log(data="d1", reuse=True):
    return TrialLog(TABLE, data, folds=2, repeats=1, reuse=reuse)


def trial(size):
    return Trial(Settings(size=size), np.array([[0.25, 0.5]]))


def rows():
    return list(csv.DictReader(TABLE.read_text("utf-8").splitlines()))


@pytest.mark.parametrize("reuse", [False, True])
def test_tunings_that_share_a_table_keep_each_others_rows(reuse):
    def fill(own, first):
        for size in range(first, first + 10):
            own.add([trial(size)])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fill, [log(data, reuse) for data in ("d1", "d1", "d2")], [50, 60, 70]))
    assert sorted(int(row["size"]) for row in rows()) == list(range(50, 80))


def test_a_spreadsheets_notes_stay_when_a_trial_is_run_again():
    log().add([trial(50)])
    header, row = TABLE.read_text().splitlines()
    TABLE.write_bytes(f"{header},note\r\n{row},très bien\r\n".encode("utf-8-sig"))
    assert log().find(trial(50).settings).error == 0.375
    assert log(reuse=False).find(trial(50).settings) is None
    log(reuse=False).add([trial(50), trial(60)])
    assert [(row["size"], row["note"]) for row in rows()] == [("50", "très bien"), ("60", "")]


@pytest.mark.parametrize(
    ("change", "sizes"),
    [
        (lambda text: text.replace(",", ";").encode(), ["60"]),
        (lambda text: text.encode("utf-16"), ["60"]),
        (lambda text: b"name,score\nmine,1\n", ["60"]),
        (lambda text: f"{text}0.1,0.2".encode(), ["50", "60"]),
    ],
)
def test_a_table_that_cannot_be_read_is_set_aside(change, sizes):
    log().add([trial(50)])
    TABLE.write_bytes(changed := change(TABLE.read_text()))
    Path("trials.old1.csv").write_text("earlier")
    with pytest.warns(UserWarning, match=r"kept as trials\.old2\.csv"):
        log().add([trial(60)])
    assert Path("trials.old2.csv").read_bytes() == changed
    assert [row["size"] for row in rows()] == sizes
