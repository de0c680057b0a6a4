import numpy as np

from bovw.classification.reasons import Mistake
from bovw.report.votes import about_similarity, about_votes, at_the_border


def spot(row, column):
    heat = np.zeros((48, 48))
    heat[row, column] = 1
    return heat


def mistake(heat, shape_votes, colour_votes, similarity=(0.5, 0.3)):
    return Mistake(heat, shape_votes, colour_votes, np.zeros(2, int), np.array(similarity))


def test_the_phrases_follow_the_votes():
    in_a_corner = about_votes([mistake(spot(40, 3), shape_votes=1, colour_votes=3)])
    assert "at the lower left (100% of them), and colour gives 75%" in in_a_corner
    even = about_votes([mistake(np.ones((48, 48)), shape_votes=2, colour_votes=-1)])
    assert "spread over the picture; shape misleads" in even
    assert "head start" in about_votes([mistake(spot(40, 3), shape_votes=-1, colour_votes=0)])


def test_similarity_is_given_only_where_it_is_known():
    known = mistake(spot(0, 0), 1, 3, similarity=(0.5, 0.3))
    assert "(0.50 against 0.30)" in about_similarity([known], "a", "b")
    unknown = mistake(spot(0, 0), 1, 3, similarity=(np.nan, np.nan))
    assert about_similarity([unknown], "a", "b") == ""


def test_only_strong_evidence_at_the_border_is_flagged():
    maps = [spot(3, 20) + spot(24, 24), spot(3, 20) / 2 + spot(24, 24), np.zeros((48, 48))]
    assert at_the_border(["framed", "plain", "untested"], np.array(maps)) == ["framed"]
