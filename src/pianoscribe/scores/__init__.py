"""Scores and annotated performances, as the labels that the notation model learns from."""
