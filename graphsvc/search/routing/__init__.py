"""Asking the router whether a question needs the graph."""
