"""Audit lines, metrics and logs. None holds a value."""
