"""Decides which places of a text must be replaced."""
