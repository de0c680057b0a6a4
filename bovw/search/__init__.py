"""Finding a particular thing among reference pictures (Sivic and Zisserman 2003).

A reference is an indexed picture of one thing, and a photo is a picture that is searched for. Both
are described by keypoints, each with a binary code (`features/keypoints.py`). Start at `index.py`:

    inverted_file.py   ranks the references by the votes of the photo's codes
    verification.py    checks a reference, by fitting a homography to the matched keypoints
    retrieval.py       joins those two: it verifies references in the order of their votes
    duplicates/        finds the references that are copies of each other
"""
