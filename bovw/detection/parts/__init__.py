"""Deformable part models (Felzenszwalb et al. 2010), in the form that FFLD gives them.

FFLD (Dubout and Fleuret 2012) is a C++ detector whose model files this package reads and writes.
Start with `mixture.py`, which says what a model is, then `detector.py` and `training.py`.
"""
