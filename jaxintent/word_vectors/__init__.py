"""Word vectors: where they come from, and their enrichment."""
