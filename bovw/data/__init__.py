"""Pictures, class folders, splits and data sets."""
