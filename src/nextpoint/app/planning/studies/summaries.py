"""Samples as the few numbers that a report gives."""

from typing import Any

import numpy as np

from nextpoint.app.campaign.parameters import Array, BaseParameter, Categorical

_PERCENTS = 0.1, 1, 2.5, 5, 25, 50, 75, 95, 97.5, 99, 99.9
_BINS = 40


def estimate(draws: Array) -> dict[str, float]:
    return {"mean": float(draws.mean()), "std": float(draws.std())}


def distribution(values: Array, weights: Array | None = None) -> dict[str, Any]:
    mean = float(np.average(values, weights=weights))
    quantiles = np.percentile(values, _PERCENTS, method="inverted_cdf", weights=weights).tolist()
    low, high = quantiles[0], quantiles[-1]
    edges = np.linspace(low, high, _BINS + 1 if low < high else 2)
    counts = np.histogram(values, edges, weights=weights)[0]
    total = len(values) if weights is None else weights.sum()
    return {
        "mean": mean,
        "std": float(np.sqrt(np.average((values - mean) ** 2, weights=weights))),
        "percentiles": {f"{p:g}": value for p, value in zip(_PERCENTS, quantiles, strict=True)},
        "histogram": {"edges": edges.tolist(), "shares": (counts / total).tolist()},
    }


def of_parameter(parameter: BaseParameter, numbers: Array, weights: Array) -> dict[str, Any]:
    if not isinstance(parameter, Categorical):
        return distribution(numbers, weights)
    shares = np.bincount(numbers.astype(int), weights, len(parameter.values)) / weights.sum()
    return {"shares": dict(zip(parameter.values, shares.tolist(), strict=True))}
