"""The one evaluator, for the workflow and for `pianoscribe evaluate`. Scores run from 0 to 1."""
