"""Describing, correcting, exporting and filling a collection."""
