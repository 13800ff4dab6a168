"""Running a model over recordings. The module that it names as its `scoring` defines `scorer`."""
