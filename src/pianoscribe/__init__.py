"""Piano recordings to MIDI."""
