"""Time signatures, and the ticks in which a beat is divided."""

import re
from fractions import Fraction
from typing import NamedTuple

from pianoscribe.errors import PianoscribeError

TICKS = 24
"""In a beat, as the network sees it. A beat of 6/8 is a dotted quarter note."""
MOST_BEATS = 15


class Metre(NamedTuple):
    numerator: int
    denominator: int

    @property
    def is_compound(self) -> bool:
        return self.numerator > 3 and self.numerator % 3 == 0

    @property
    def beats(self) -> int:
        return self.numerator // 3 if self.is_compound else self.numerator

    @property
    def beat(self) -> Fraction:
        """In quarter notes."""
        return Fraction(12 if self.is_compound else 4, self.denominator)

    def with_beats(self, beats: int) -> "Metre":
        """The same beat in a bar of another length, or the nearest that can be written."""
        return Metre(3 * beats if self.is_compound else beats, self.denominator)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"


def parse_metre(text: str) -> Metre:
    match = re.fullmatch(r"\s*([1-9]\d?)\s*/\s*(2|4|8|16)\s*", text)
    if not match or Metre(int(match[1]), int(match[2])).beats > MOST_BEATS:
        raise PianoscribeError(f"metre: {text!r} is not a time signature such as 3/4 or 6/8")
    return Metre(int(match[1]), int(match[2]))


METRES = tuple(
    map(
        parse_metre,
        [
            "4/4",
            "3/4",
            "2/4",
            "2/2",
            "3/8",
            "6/8",
            "9/8",
            "12/8",
            "6/4",
            "3/2",
            "4/8",
            "5/4",
            "12/16",
        ],
    )
)
"""Those that the network knows."""


def nearest_known(metre: Metre) -> int:
    """The index of the known metre that is most like this one."""

    def likeness(index: int) -> tuple[bool, ...]:
        known = METRES[index]
        return known.is_compound == metre.is_compound, known.beats == metre.beats, known == metre

    return max(range(len(METRES)), key=likeness)
