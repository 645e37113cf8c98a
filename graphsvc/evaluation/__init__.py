"""Measuring retrieval and answers on labelled questions. Start at report.py."""
