"""Coding agents: who they are, which of their tools work on the user's machine, and tokens that suit code."""
