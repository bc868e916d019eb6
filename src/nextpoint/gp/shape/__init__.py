"""Outputs that are bounded, monotone or convex."""
