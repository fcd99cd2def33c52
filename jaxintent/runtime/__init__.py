"""Compiling functions, and placing arrays on devices."""
