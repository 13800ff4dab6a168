"""One module for each stage of dvc.yaml, with a `main(recipe, *paths)`."""
