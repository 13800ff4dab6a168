"""Networks. The module that a row of params.yaml names as its `model` defines `Model`."""
