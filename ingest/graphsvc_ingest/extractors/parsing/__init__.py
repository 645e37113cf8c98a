"""The `parser` extractor, on spaCy."""
