"""Reading what a user gives: pictures, their classes and splits, and annotated scenes.

Start with `dataset.py` for classes of pictures, `pictures.py` for their pixels, `copies.py` for
near copies, and `annotations/` for scenes with boxes.
"""
