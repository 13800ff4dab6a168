"""The last three channels of every event model's output, which describe an event."""

VELOCITY, ONSET_REMAINDER, OFFSET_REMAINDER = -3, -2, -1
"""A remainder is how far, in frames, the true time lies after the frame's centre."""
ATTRIBUTE_COUNT = 3
ATTRIBUTES = slice(-ATTRIBUTE_COUNT, None)
