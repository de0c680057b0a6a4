"""The defaults that `PictureIndex` and the command line share. It imports no library."""

#: The most matches that a search returns for one photo.
DEFAULT_TOP = 3
