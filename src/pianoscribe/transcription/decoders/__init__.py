"""The module that a model names as its `decoding` defines `Decoder`."""
