"""Turns settings into the objects that enforce them."""
