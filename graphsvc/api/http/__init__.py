"""Requests and responses. Start at app.py."""
