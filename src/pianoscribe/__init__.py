"""Piano recordings to MIDI and sheet music.

import pianoscribe
pianoscribe.transcribe("recital.flac").save("recital.mid")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pianoscribe.errors import LostSoundWarning, PianoscribeError

if TYPE_CHECKING:
    from pianoscribe.transcription.result import Transcription
    from pianoscribe.transcription.transcriber import Transcriber, transcribe

__all__ = ["LostSoundWarning", "PianoscribeError", "Transcriber", "Transcription", "transcribe"]


def __getattr__(name: str) -> Any:
    """Import the transcriber on first use, so that no other command or stage pays for it."""
    if name not in __all__:
        raise AttributeError(f"module 'pianoscribe' has no attribute {name!r}")
    return getattr(import_module("pianoscribe.transcription.transcriber"), name)
