"""One small reader for each data format."""
