"""Scoring the candidates. A new signal goes into signals.py."""
