"""Thin scikit-learn wrappers around the recipes and their pipelines."""
