"""Edges between the names of different documents. Start at linking.py."""
