"""Inverse problems and uncertainty, on any `Belief`."""
