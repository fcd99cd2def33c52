"""Readers and writers of files, with no JAX."""
