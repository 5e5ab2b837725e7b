"""Presidio as an analyzer, in this process or as a service."""
