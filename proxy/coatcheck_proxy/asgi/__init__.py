"""The connection to a client."""
