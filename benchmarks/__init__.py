"""Every speed figure in the docs: `python -m benchmarks --help`."""
