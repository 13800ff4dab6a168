"""What a model trains on. The module that it names as its `feed` defines `batches`."""
