"""What is declared of an output along one column, and how to make values obey it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextpoint.gp.arrays import Array

_HULL_ROUNDS = 3


@dataclass(frozen=True)
class Rule:
    """The signs of the first and of the second derivative along a column. 0 leaves one free.

    Attributes:
        log_span: log(max / min) of a log axis, or 0. A bend is one in the parameter's own unit.
    """

    column: int
    slope: int = 0
    bend: int = 0
    log_span: float = 0.0

    def positions(self, units: Array) -> Array:
        """Turn unit coordinates into ones in which the rule is stated."""
        if self.bend and self.log_span:
            return np.exp((units - 1) * self.log_span)
        return units

    def units(self, positions: Array) -> Array:
        return 1 + np.log(positions) / self.log_span if self.bend and self.log_span else positions

    def differences(self, positions: Array) -> Array:
        """Return A, such that values at these ascending positions obey the rule if A values ≥ 0."""
        slopes = np.diff(np.eye(len(positions)), axis=0) / np.diff(positions)[:, None]
        if not self.bend:
            return self.slope * slopes
        bends = self.bend * np.diff(slopes, axis=0)
        # Where the slope only grows, it is enough to check it at one end.
        end = self.slope * slopes[0 if self.slope == self.bend else -1]
        return np.vstack([bends, end]) if self.slope else bends


def repaired(values: Array, rules: Sequence[Rule], places: Sequence[Array], ends: Array) -> Array:
    """Return values on lattices that obey all rules exactly. Those that already do are kept.

    Args:
        values: The last axes are those of one lattice, one for each rule.
        places: The positions along each of those.
        ends: The output's range. Clipping to it afterwards keeps every rule.
    """
    axes = tuple(range(-len(rules), 0))
    bends = [rule.bend for rule in rules]
    low, high = np.where([min(bends) < 0, max(bends) > 0], ends, [-np.inf, np.inf])
    values = np.clip(values, low, high)
    # Each of the first two keeps the order of any two functions, so also a slope along other axes.
    rounds = _HULL_ROUNDS if np.count_nonzero(bends) > 1 else 1
    for step in _isotonic, *[_hulled] * rounds, _lifted:
        for axis, rule, positions in zip(axes, rules, places, strict=True):
            along = np.moveaxis(values, axis, -1)
            values = np.moveaxis(step(along, rule, positions, axes), -1, axis)
    # Clipping the top off a convex function would break it, so the function shrinks instead.
    least, most = values.min(axes, keepdims=True), values.max(axes, keepdims=True)
    floor, ceiling = np.clip(least, low, high), np.clip(most, low, high)
    return floor + (values - least) * ((ceiling - floor) / np.maximum(most - least, 1e-300))


def _isotonic(values: Array, rule: Rule, positions: Array, _: tuple[int, ...]) -> Array:
    if not rule.slope:
        return values
    return rule.slope * _hull_slopes(_summed(rule.slope * values), np.arange(len(positions) + 1.0))


def _hulled(values: Array, rule: Rule, positions: Array, _: tuple[int, ...]) -> Array:
    if not rule.bend:
        return values
    slopes = rule.bend * _hull_slopes(rule.bend * values, positions)
    return values[..., :1] + _summed(slopes * np.diff(positions))


def _hull_slopes(values: Array, positions: Array) -> Array:
    """The lower hull's slope in cell i is max over a ≤ i of min over b > i of the chord ab's."""
    slopes = np.full((*values.shape[:-1], len(positions) - 1), -np.inf)
    for a in range(len(positions) - 1):
        chords = (values[..., a + 1 :] - values[..., a, None]) / (positions[a + 1 :] - positions[a])
        least = np.minimum.accumulate(chords[..., ::-1], axis=-1)[..., ::-1]
        np.maximum(slopes[..., a:], least, out=slopes[..., a:])
    return slopes


def _lifted(values: Array, rule: Rule, positions: Array, axes: tuple[int, ...]) -> Array:
    """A hull along one axis can dent another. Adding a function of one axis alone cannot."""
    widths = np.diff(positions)
    slopes = np.diff(values) / widths
    added = np.zeros(len(widths))
    if rule.bend:
        dents = np.maximum(-rule.bend * np.diff(slopes), 0).max(axes[:-1], keepdims=True)
        added = rule.bend * _summed(dents)
        added -= added.mean(axis=-1, keepdims=True)
    if rule.slope:
        across = axes if rule.bend else axes[:-1]
        falls = np.maximum(-rule.slope * (slopes + added), 0).max(across, keepdims=True)
        added = added + rule.slope * falls
    lift = _summed(added * widths)
    return values + lift - lift.mean(axis=-1, keepdims=True)


def _summed(steps: Array) -> Array:
    return np.concatenate([np.zeros((*steps.shape[:-1], 1)), steps.cumsum(axis=-1)], axis=-1)
