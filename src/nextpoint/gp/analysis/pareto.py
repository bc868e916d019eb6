"""Fronts of several objectives, each of which is to be maximised."""

from itertools import pairwise

import numpy as np

from nextpoint.gp.arrays import Array, Mask


def are_non_dominated(values: Array) -> Mask:
    """Say which rows no other matches in all columns. Of equal rows, the first counts."""
    left = np.lexsort(-values.T[::-1])
    is_kept = np.zeros(len(values), dtype=bool)
    while len(left):
        is_kept[left[0]] = True
        left = left[(values[left] > values[left[0]]).any(axis=1)]
    return is_kept


def open_boxes(front: Array, reference: Array) -> tuple[Array, Array]:
    """Cut what lies above the reference, and below no row, into boxes.

    Returns:
        Their lower corners and their upper ones, which may be infinite. Shapes (boxes, k).
    """
    front = front[(front > reference).all(axis=1)]
    if len(reference) == 1:
        return np.array([[front.max(initial=reference[0])]]), np.array([[np.inf]])
    front = front[are_non_dominated(front)]
    cuts = np.concatenate([reference[-1:], np.unique(front[:, -1]), [np.inf]])
    lows, highs = [], []
    for bottom, top in pairwise(cuts):
        low, high = open_boxes(front[front[:, -1] >= top, :-1], reference[:-1])
        lows.append(np.column_stack([low, np.full(len(low), bottom)]))
        highs.append(np.column_stack([high, np.full(len(high), top)]))
    return np.concatenate(lows), np.concatenate(highs)
