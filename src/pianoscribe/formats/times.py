"""Times as players show them."""

import re

from pianoscribe.errors import PianoscribeError


def parse_time(text: str) -> float:
    """Seconds, from `83.5`, `1:23.5` or `0:01:23.5`."""
    if not re.fullmatch(r"\d+((:[0-5]?\d){1,2})?(\.\d*)?|\.\d+", text.strip()):
        raise PianoscribeError(f"{text!r} is not a time; give seconds, or minutes as in 1:23")
    seconds = 0.0
    for part in text.split(":"):
        seconds = 60 * seconds + float(part)
    return seconds


def show_time(seconds: float) -> str:
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    hours, minutes = divmod(minutes, 60)
    before = f"{hours}:{minutes:02}" if hours else minutes
    return f"{before}:{hundredths / 100:05.2f}"
