"""Deformable part models (Felzenszwalb et al. 2010), in the form that FFLD gives them."""
