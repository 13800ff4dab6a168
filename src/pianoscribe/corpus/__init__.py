"""Corpora: each reader turns its settings into a list of recordings with a split."""
