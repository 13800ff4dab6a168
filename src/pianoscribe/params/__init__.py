"""params.yaml, checked in full and resolved for a corpus."""
