"""The numbers of the MIDI specification that reading and writing share."""

SUFFIXES = (".mid", ".midi")
READ_SUFFIXES = (*SUFFIXES, ".kar", ".rmi", ".smf")
SUSTAIN_CONTROL, SOSTENUTO_CONTROL, SOFT_CONTROL = 64, 66, 67
DEFAULT_TEMPO = 500_000
"""Microseconds for a beat."""
