"""What outlasts a request so that promises hold: which values were protected, and how texts were sent.

It holds keyed hashes and offsets, never a value.
"""
