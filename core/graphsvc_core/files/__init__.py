"""Files that are private, whole and checked."""
