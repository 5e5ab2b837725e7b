"""The inspector page, the dry runs that it shows, and the demo."""
