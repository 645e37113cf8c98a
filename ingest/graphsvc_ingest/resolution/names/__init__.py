"""Which names of one document are one thing, and of what type. Start at clusters.py."""
