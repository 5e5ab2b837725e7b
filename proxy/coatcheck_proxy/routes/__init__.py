"""The handlers: HTTP in, HTTP out."""
