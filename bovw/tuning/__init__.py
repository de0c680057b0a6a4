"""Choosing settings by cross-validation on training pictures."""
