"""The error and the warning that users are meant to read."""

import sys
from typing import NoReturn


class PianoscribeError(Exception):
    """A fault in the input or the settings. Commands print the message without a traceback."""


class LostSoundWarning(UserWarning):
    """Part of a recording is damaged or missing. The rest was transcribed."""


def describe(error: Exception | str) -> str:
    """Word an error as `file: cause`."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def stop(error: Exception | str) -> NoReturn:
    """End a command with one line on standard error."""
    print(f"error: {describe(error)}", file=sys.stderr)
    sys.exit(1)
