"""Finding the indexed pictures that are copies of each other. Start at `grouping.py`.

Keypoints find what two pictures share, such as a letterhead. Only the pixels show what they do
not share. So keypoints propose copies, and pixels decide:

    left_out.py     sets aside the files that have changed, moved or are links
    candidates.py   searches the index for one picture's likely copies
    comparison.py   compares two pictures: `alignment.py` lays one on the other, `exposure.py`
                    evens out their tones, and `score.py` measures what still differs
    grouping.py     joins the copies into groups
"""
