"""Acquisitions. Each takes a `Scene`, and returns the logarithm of a gain at any points."""
