"""Strings and offsets. Nothing here knows of personal data."""
