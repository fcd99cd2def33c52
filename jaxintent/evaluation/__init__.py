"""Metrics, cross-validation, model comparison, explanations and reports."""
