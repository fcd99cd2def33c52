"""Thin Flax modules that declare parameters and wire kernels."""
