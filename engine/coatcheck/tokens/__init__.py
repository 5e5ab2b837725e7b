"""Making tokens, and turning them back into their originals."""
