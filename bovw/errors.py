"""The exception for problems that the user can fix."""


class InputError(ValueError):
    """Bad data or settings. The message is one line that names the cause and the fix."""
