"""Training virtual tokens."""
