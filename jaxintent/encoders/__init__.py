"""Texts and words to vectors, with weights that are already loaded."""
