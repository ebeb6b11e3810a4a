"""Functions that callers may run by name."""
