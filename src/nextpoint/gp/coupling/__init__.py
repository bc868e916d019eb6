"""Outputs that are modelled together: correlated ones, fractions, and derivatives."""
