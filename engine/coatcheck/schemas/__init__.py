"""JSON Schemas: admitting tokens on the way to the model, and giving values their form on the way back."""
