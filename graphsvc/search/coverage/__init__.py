"""Cutting a ranking to the set that a calibration promises."""
