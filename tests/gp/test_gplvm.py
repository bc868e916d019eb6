"""The GP-LVM."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal, spearmanr
from sklearn.gaussian_process.kernels import RBF

from nextpoint.gp.kernels import Gradients, Kernel, Stationary
from nextpoint.gp.spectra.bases import fit_basis, load_basis
from nextpoint.gp.spectra.gplvm import embed, log_posterior


class Dot(Kernel):
    def forward(self, a, b):
        return a @ b.T, lambda weights: Gradients(np.empty(0), weights @ b, weights.T @ a)

    def diagonal(self, points):
        return np.square(points).sum(axis=1)


def peaks(positions):
    return np.exp(-(((np.linspace(0, 1, 80) - positions[:, None]) / 0.12) ** 2))


def test_the_objective_agrees_with_scipy_and_its_gradient_with_differences():
    rng, kernel = np.random.default_rng(0), Stationary("rbf")
    columns, places = rng.normal(size=(9, 4)), rng.normal(size=(9, 2))
    flat = np.append(np.log(0.1), places)

    value, gradient, _ = log_posterior(kernel, columns, flat)

    shape = RBF()(places) + 0.1 * np.eye(9)
    signal = np.trace(columns.T @ np.linalg.solve(shape, columns)) / columns.size
    expected = multivariate_normal(cov=signal * shape).logpdf(columns.T).sum()
    assert value == pytest.approx(expected - 0.5 * np.square(places).sum())
    differences = approx_fprime(flat, lambda each: log_posterior(kernel, columns, each)[0])
    np.testing.assert_allclose(gradient, differences, atol=1e-4)


def test_a_linear_one_spans_the_principal_subspace():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(25, 6)) * [5, 3, 0.5, 0.4, 0.3, 0.2]
    columns -= columns.mean(axis=0)

    found = embed(Dot(), columns, rng.normal(size=(25, 2))).coordinates

    assert subspace_angles(found, np.linalg.svd(columns)[0][:, :2]).max() < 0.02


def test_one_coordinate_follows_a_moving_peak_in_new_rows_and_keeps_its_sign():
    rng = np.random.default_rng(0)
    taught, new = rng.uniform(0.3, 0.7, 50), rng.uniform(0.31, 0.69, 40)
    first = fit_basis("gplvm", peaks(taught[:30]), 1)

    second = load_basis("gplvm", fit_basis("gplvm", peaks(taught), 1, first).state())

    scores = second.scores(peaks(new))[:, 0]
    assert abs(spearmanr(scores, new).statistic) > 0.995
    assert np.corrcoef(scores, first.scores(peaks(new))[:, 0])[0, 1] > 0.95
