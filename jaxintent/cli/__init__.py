"""The command line. Heavy imports stay inside each command."""
