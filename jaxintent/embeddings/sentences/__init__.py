"""Sentence encoders, their training and their cache."""
