"""Training a collection's own router."""
