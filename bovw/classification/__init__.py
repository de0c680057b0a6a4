"""Naming a picture: the model, its file, its validation, estimators and explanations."""
