"""Ordering the candidates: signals.py measures them, and ranking.py ranks them."""
