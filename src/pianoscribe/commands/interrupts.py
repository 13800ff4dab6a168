"""Writing files from several threads, so that a signal ends the process with none left partial."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import RLock

from pianoscribe.formats.files import atomic

ENDING = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Writer:
    def __init__(self) -> None:
        self.lock = RLock()
        self.partials: set[Path] = set()

    @contextmanager
    def reserve(self, files: Sequence[Path]) -> Iterator[Callable[[Sequence[bytes]], None]]:
        """Make sure that the files can be written, before the work that will fill them.

        Yields a function that takes their contents, and puts them all in place.
        """
        with ExitStack() as stack:
            with self.lock:
                partials = [stack.enter_context(atomic(file)) for file in files]
                self.partials.update(partials)
                for partial in partials:
                    partial.touch()

            def fill(contents: Sequence[bytes]) -> None:
                with self.lock:
                    for partial, content in zip(partials, contents, strict=True):
                        partial.write_bytes(content)
                    stack.close()
                    self.partials.difference_update(partials)

            yield fill

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Take over the signals that end a process, but for those that it was told to ignore."""
        heeded = [number for number in ENDING if signal.getsignal(number) != signal.SIG_IGN]
        before = {number: signal.signal(number, self.end) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def end(self, number: int, frame: object) -> None:
        with self.lock:
            for partial in self.partials:
                partial.unlink(missing_ok=True)
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
