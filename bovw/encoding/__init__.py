"""From the descriptors of a picture to one vector.

PCA shortens each descriptor to a point (projection.py). The point votes for the visual words, or
cluster centres, that are nearest to it (vocabulary.py, coders.py). The votes are added up in each
region of the picture (spatial.py). `Vectoriser.vector`, in vectoriser.py, runs these steps.
"""
