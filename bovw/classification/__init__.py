"""Naming a picture's class. Start at `fit` in training.py, which runs the method's four stages."""
