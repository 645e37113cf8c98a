"""Sets of answers with a calibrated coverage. Start at promise.py."""
