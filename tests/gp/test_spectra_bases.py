"""Learned reductions of spectra."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from scipy.stats import spearmanr

from nextpoint.gp.arrays import Array
from nextpoint.gp.spectra.bases import Method, fit_basis, load_basis

METHODS = ["pca", "nmf", "autoencoder", "gplvm", "kmeans"]
AXIS = np.linspace(0, 1, 80)
PHASES = np.exp(-(((AXIS - np.array([[0.2], [0.5], [0.8]])) / 0.06) ** 2))


def mixtures(count: int, strengths: list[float], seed: int = 0) -> Array:
    rng = np.random.default_rng(seed)
    weights = rng.exponential(size=(count, 3)) * strengths
    return weights @ PHASES + 0.01 * rng.uniform(size=(count, len(AXIS)))


def test_the_error_of_pca_is_that_of_the_discarded_singular_values() -> None:
    rows = mixtures(60, [3, 2, 1])
    singular = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)

    basis = fit_basis("pca", rows, 2, None, 0)

    rebuilt = rows.mean(axis=0) + basis.scores(rows) @ basis.patterns
    assert np.sum((rows - rebuilt) ** 2) == pytest.approx(np.sum(singular[2:] ** 2))


@pytest.mark.parametrize("offset", [0.0, -5.0])
def test_nmf_finds_the_pure_phases_and_their_weights(offset: float) -> None:
    rows = mixtures(100, [3, 2, 1]) + offset

    basis = fit_basis("nmf", rows, 3, None, 0)

    assert (np.diag(np.corrcoef(basis.patterns, PHASES)[:3, 3:]) > 0.99).all()
    row = rows[0] - 9 * PHASES[1]  # Plain least squares would give a negative weight.
    expected = lsq_linear(basis.patterns.T, row - min(rows.min(), 0), (0, np.inf), "bvls").x
    np.testing.assert_allclose(basis.scores(row[None])[0], expected, atol=1e-8)


def test_more_iterations_never_make_nmf_worse(monkeypatch: pytest.MonkeyPatch) -> None:
    rows, errors = np.random.default_rng(0).uniform(size=(30, 20)), []
    for iterations in (20, 40, 200):
        monkeypatch.setattr("nextpoint.gp.spectra.nmf._WORK", iterations * rows.size)
        basis = fit_basis("nmf", rows, 5, None, 0)
        errors.append(np.linalg.norm(rows - basis.scores(rows) @ basis.patterns))

    assert errors[0] > errors[1] >= errors[2]


def test_one_code_follows_a_moving_peak_that_one_principal_component_cannot() -> None:
    positions = np.linspace(0.3, 0.7, 80)
    rows = np.exp(-(((AXIS - positions[:, None]) / 0.12) ** 2))

    linear, learned = (
        abs(spearmanr(fit_basis(method, rows, 1, None, 0).scores(rows)[:, 0], positions)[0])
        for method in ("pca", "autoencoder")
    )

    assert linear < 0.98 < 0.999 < learned


def test_clusters_go_by_shape_and_are_numbered_by_size() -> None:
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat([0, 1, 2], [30, 20, 10]))
    rows = rng.normal(PHASES[labels], 0.05) * 10 ** rng.uniform(-3, 3, (60, 1))

    basis = fit_basis("kmeans", rows, 3, None, 0)

    np.testing.assert_array_equal(basis.scores(rows), labels[:, None])
    shapes = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    # At their members' means, no step of K-means can lower its objective.
    np.testing.assert_allclose(basis.patterns, [shapes[labels == k].mean(axis=0) for k in range(3)])


@pytest.mark.parametrize("method", ["pca", "nmf", "autoencoder"])
def test_components_keep_their_identity_when_their_ranks_change(method: Method) -> None:
    early = mixtures(60, [4, 2, 1])
    rows = np.concatenate([early, mixtures(60, [1, 4, 12], seed=1)])
    previous = fit_basis(method, early, 3, None, 0)

    old, new, unaligned = (
        basis.scores(early)
        for basis in (previous, *(fit_basis(method, rows, 3, p, 1) for p in (previous, None)))
    )

    assert np.diag(np.corrcoef(old.T, new.T)[:3, 3:]).min() > 0.8
    assert np.diag(np.corrcoef(old.T, unaligned.T)[:3, 3:]).min() < 0.5
    if method != "autoencoder":
        np.testing.assert_allclose(new.std(axis=0), old.std(axis=0), rtol=0.2)


def test_a_principal_component_keeps_its_sign() -> None:
    rows = mixtures(30, [4, 2, 1])
    state = fit_basis("pca", rows, 2, None, 0).state()
    previous = load_basis("pca", state | {"patterns": -state["patterns"]})

    refitted = fit_basis("pca", rows, 2, previous, 0)

    np.testing.assert_allclose(refitted.scores(rows), previous.scores(rows))


def test_clusters_keep_their_numbers_when_one_is_added() -> None:
    previous = fit_basis("kmeans", PHASES[[0, 0, 1]], 2, None, 0)

    basis = fit_basis("kmeans", PHASES[[0, 1, 1, 2, 2, 2]], 3, previous, 0)

    assert basis.scores(PHASES)[:, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize("method", METHODS)
def test_a_basis_survives_a_file(method: Method, tmp_path: Path) -> None:
    rows = mixtures(4, [1, 1, 1])
    basis = fit_basis(method, rows, 3, None, 0)
    np.savez(tmp_path / "basis.npz", **basis.state())

    with np.load(tmp_path / "basis.npz", allow_pickle=False) as state:
        loaded = load_basis(method, dict(state))

    np.testing.assert_allclose(loaded.scores(rows), basis.scores(rows), atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [2.0**-700, 2.0**700])
def test_the_unit_does_not_matter(method: Method, scale: float) -> None:
    rows = mixtures(8, [3, 2, 1])
    plain = fit_basis(method, rows, 2, None, 0)

    found = fit_basis(method, scale * rows, 2, None, 0).scores(scale * rows)

    unit = scale if method in ("pca", "nmf") else 1.0
    np.testing.assert_allclose(found / unit, plain.scores(rows), atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("row", [PHASES[0], 0 * AXIS, -PHASES[0], np.array([0.1])])
def test_identical_rows_score_alike_and_a_refit_recovers(method: Method, row: Array) -> None:
    rows = np.tile(row, (3, 1))
    varied = np.concatenate([rows, rows[:1] - 1])

    basis = fit_basis(method, rows, 2, None, 0)
    refitted = fit_basis(method, varied, 2, basis, 0)

    assert np.ptp(basis.scores(rows), axis=0).max() < 1e-12
    assert np.ptp(refitted.scores(varied), axis=0).max() > 0.1


@pytest.mark.parametrize("method", METHODS)
def test_missing_channels_hardly_move_a_score(method: Method) -> None:
    rows = mixtures(20, [3, 2, 1])
    holed = np.where(np.random.default_rng(0).uniform(size=rows.shape) < 0.02, np.nan, rows)
    holed[:, 16], holed[0] = np.inf, np.nan
    basis = fit_basis(method, holed, 2, None, 0)

    found, expected = basis.scores(holed), basis.scores(rows)

    assert np.isnan(found[0]).all()
    np.testing.assert_allclose(found[1:], expected[1:], atol=0.05 * expected.std())


def test_applying_a_basis_does_not_import_scikit_learn() -> None:
    modules = ", ".join(f"nextpoint.gp.spectra.{name}" for name in ("bases", "features", "field"))
    check = f"import sys, {modules}; sys.exit('sklearn' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
