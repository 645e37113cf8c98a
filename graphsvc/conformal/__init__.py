"""Sets of passages and of answers that hold the right ones at a stated rate. Start at thresholds.py."""
