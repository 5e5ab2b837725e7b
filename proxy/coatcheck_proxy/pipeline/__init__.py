"""What happens to a request and its reply. It knows no ASGI and no vendor's field names."""
