"""The papers' experiments, as absl binaries: `python -m experiments.NAME`."""
