"""Which documents pass a filter. Start at index.py."""
