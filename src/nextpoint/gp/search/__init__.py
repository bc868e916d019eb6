"""Choosing points by shared parts: a score, a weight, a cost, a batch rule and a search."""
