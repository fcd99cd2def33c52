"""Examples, predictions, tokens, tags and batches, with no JAX and no files."""
