"""Which names are one thing. Start at synonyms.py."""
