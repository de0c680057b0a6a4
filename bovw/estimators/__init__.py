"""The classifier and its stages as scikit-learn estimators."""
