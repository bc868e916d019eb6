"""How well a model predicts, in the output's own units."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from nextpoint.gp.arrays import Array
from nextpoint.gp.prediction import Prediction

_Z95 = float(ndtri(0.975))


class Scores(NamedTuple):
    """Predictions against measurements, each prediction taken as a normal distribution.

    Attributes:
        nrmse: The RMSE over the measurements' standard deviation.
        log_score: The mean log density of the measurements. Larger is better.
        crps: The continuous ranked probability score. Smaller is better.
        interval_width: The mean width of the 95% intervals.
        coverage: The share of the measurements inside them.
    """

    rmse: float
    nrmse: float
    mae: float
    r2: float
    log_score: float
    crps: float
    interval_width: float
    coverage: float


def score(values: Array, prediction: Prediction) -> Scores:
    """Score predictions of these values. A score that is undefined is NaN or infinite."""
    errors, stds = values - prediction.mean, prediction.measurement_std
    with np.errstate(all="ignore"):
        z = errors / stds
        density = np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
        crps = errors * (2 * ndtr(z) - 1) + stds * (2 * density - 1 / np.sqrt(np.pi))
        nrmse = _rms(errors) / _rms(values - values.mean())
        return Scores(
            rmse=float(_rms(errors)),
            nrmse=float(nrmse),
            mae=float(np.abs(errors).mean()),
            r2=float(1 - nrmse**2),
            log_score=float(log_densities(values, prediction).mean()),
            crps=float(crps.mean()),
            interval_width=float(2 * _Z95 * stds.mean()),
            coverage=float((np.abs(z) <= _Z95).mean()),
        )


def log_densities(values: Array, prediction: Prediction) -> Array:
    with np.errstate(all="ignore"):
        z = (values - prediction.mean) / prediction.measurement_std
        return -0.5 * (z**2 + np.log(2 * np.pi)) - np.log(prediction.measurement_std)


def score_labels(labels: Array, prediction: Prediction) -> Scores:
    """Score predicted classes. A wrong one is an error of 1, so `mae` is the share of them."""
    wrong = float((labels != prediction.mean).mean())
    return Scores(*[np.nan] * len(Scores._fields))._replace(rmse=wrong**0.5, mae=wrong)


def expected_error(prediction: Prediction) -> tuple[float, float]:
    """Return the RMSE that a map expects of itself, and that over the field's own spread.

    Unlike cross-validation it leaves the noise out, and it weighs the domain evenly however the
    measurements crowd, provided that the prediction is at evenly spread points.
    """
    error = _rms(prediction.std)
    with np.errstate(all="ignore"):
        spread = np.hypot(_rms(prediction.mean - prediction.mean.mean()), error)
        return float(error), float(error / spread)


def _rms(values: Array) -> np.float64:
    return np.hypot.reduce(values) / np.sqrt(len(values))
