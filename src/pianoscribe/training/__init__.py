"""The training loop and the batches that feed it."""
