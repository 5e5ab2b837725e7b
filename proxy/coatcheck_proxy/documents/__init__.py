"""Turns files into text. The parsers, in `formats`, only ever run in a process of their own."""
