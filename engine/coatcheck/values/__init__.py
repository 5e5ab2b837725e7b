"""What is inside a value, and the forms that it can take. It knows nothing of sessions or models."""
