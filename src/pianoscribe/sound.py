"""Audio as networks, shards and the renderer know it: mono float32 at one rate and level."""

SAMPLE_RATE = 16_000
STANDARD_LEVEL = 0.1
"""The RMS of the playing."""
FADE_SECONDS = 0.02
"""Networks hear a recording's end faded over this long, or its click would pass for a strike."""
