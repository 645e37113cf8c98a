"""Text to vectors. Start at encoder.py."""
