"""Files that hold records."""
