"""Choosing settings by cross-validation on training pictures. Start at search.py."""
