"""Progress of the workflow's stages: a bar on a terminal, and a line now and then in a log."""

import sys
from typing import Any

from tqdm import tqdm

LOG_SECONDS = 20


class Lines:
    """Stands in for a terminal, and gives each state of the bar a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


def progress_bar(iterable: Any = None, **options: Any) -> tqdm:
    if not sys.stderr.isatty():
        options |= {"file": Lines(), "mininterval": LOG_SECONDS, "maxinterval": 3 * LOG_SECONDS}
    return tqdm(iterable, **options)
