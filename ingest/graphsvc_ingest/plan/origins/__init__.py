"""Which folder each stored document came from, and with what options. Start at claims.py."""
