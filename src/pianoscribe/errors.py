"""The error that users are meant to read."""


class PianoscribeError(Exception):
    """A fault in the input or the settings. Commands print the message without a traceback."""


def describe(error: Exception) -> str:
    """Word an error as `file: cause`."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)
