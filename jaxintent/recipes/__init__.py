"""A recipe for each model and each paper: training data and settings in, a pipeline out."""
