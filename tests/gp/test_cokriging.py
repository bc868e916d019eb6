import numpy as np
import pytest
from scipy.optimize import approx_fprime

from nextpoint.gp.acquisition.domain import Cube
from nextpoint.gp.data import Data
from nextpoint.gp.inference.exact import Posterior
from nextpoint.gp.kernels import LengthScales, Stationary
from nextpoint.gp.kernels.cokriging import CoKriging, cokriged
from nextpoint.gp.knowledge import Knowledge
from nextpoint.gp.model import Model
from nextpoint.gp.optimisation import Maximising
from nextpoint.gp.priors import Normal
from nextpoint.gp.training.levels import trying_simple_links
from nextpoint.gp.warps import Linear


def at(levels, x, count=2):
    return np.column_stack([x, np.eye(count)[np.broadcast_to(levels, len(x))]])


def kernel_of(count):
    axes = np.array([0] + [1] * count)
    plain = LengthScales(Stationary("matern52"), np.log([0.3, 1.0]), axes, Normal(0, 1))
    return CoKriging.of(plain, 1 + np.arange(count), list("abc")[:count])


@pytest.fixture
def three_levels():
    rng, kernel = np.random.default_rng(0), kernel_of(3)
    kernel = kernel.with_parameters(rng.normal(kernel.parameters, 0.5))
    return kernel, at(np.arange(12) % 3, rng.random(12), 3)


def test_the_covariance_is_that_of_the_recursion(three_levels):
    kernel, points = three_levels
    flat, size = points * [1, 0, 0, 0], len(points)
    # Each level's values as a linear map of independent normals.
    value, picked = np.zeros((size, 3, size)), np.zeros((size, 3, size))
    for level, part in enumerate(kernel.children):
        own = part(flat, flat)
        if level:
            dials = kernel.scales, kernel.links, kernel.owns, kernel.offsets
            scale, link, share, offset = (each.values[level - 1] for each in dials)
            value, own = scale * link * value, scale**2 * (share**2 * own + offset**2)
        value[:, level] = np.linalg.cholesky(own + 1e-12 * np.eye(size))
        picked[level::3] = value[level::3]
    expected = np.einsum("ijk,ljk->il", picked, picked)

    assert kernel(points, points) == pytest.approx(expected, abs=1e-9)
    assert kernel.diagonal(points) == pytest.approx(expected.diagonal(), abs=1e-9)


def test_gradients_match_finite_differences(three_levels):
    kernel, points = three_levels
    a, b, weights = points[:5], points[5:], np.random.default_rng(1).normal(size=(5, 7))
    found = kernel.forward(a, b)[1](weights)

    by_parameters = approx_fprime(
        kernel.parameters, lambda p: np.sum(weights * kernel.with_parameters(p)(a, b))
    )
    by_a = approx_fprime(a.ravel(), lambda x: np.sum(weights * kernel(x.reshape(a.shape), b)))
    by_prior = approx_fprime(kernel.parameters, lambda p: kernel.with_parameters(p).log_prior()[0])
    assert found.parameters == pytest.approx(by_parameters, abs=1e-5)
    assert found.a.ravel() == pytest.approx(by_a, abs=1e-5)
    assert kernel.log_prior()[1] == pytest.approx(by_prior, abs=1e-5)


def test_a_rho_of_zero_decouples_the_levels():
    kernel, x = kernel_of(2), np.linspace(0, 1, 6)
    parameters = kernel.parameters.copy()
    parameters[1] = 0.0
    model = Model(kernel.with_parameters(parameters))
    top = Data.of(at(1, x[::2]), np.sin(x[::2]))
    both = Data.of(np.vstack([top.points, at(0, x)]), np.append(top.values, 50 * x))

    alone, helped = (np.array(Posterior(model, each).moments(at(1, x))) for each in (top, both))
    assert helped == pytest.approx(alone)


def test_forresters_pair_gives_its_rho_and_its_minimum():
    def high(x):
        return (6 * x - 2) ** 2 * np.sin(12 * x - 4)

    cheap, costly = np.linspace(0, 1, 21), np.array([0, 0.2, 0.4, 0.6, 1])
    values = np.append(0.5 * high(cheap) + 10 * cheap - 10, high(costly))
    data = Data.of(np.vstack([at(0, cheap), at(1, costly)]), values)
    knowledge = (
        Knowledge(warp=Linear.standardising)
        .declaring(lambda model, rows: cokriged(np.array([1, 2]), "ab", model, rows))
        .staged(trying_simple_links)
    )
    domain = Cube(3)
    domain.axes = np.array([0, 1, 1])

    model = Maximising(domain, knowledge).fit(data, None).model
    grid = np.linspace(0, 1, 2001)
    predicted = Posterior(model, data).predict(at(1, grid)).mean
    assert model.kernel.rhos == pytest.approx([2], abs=0.03)
    assert predicted.min() == pytest.approx(-6.02074, abs=0.05)
    assert grid[predicted.argmin()] == pytest.approx(0.75725, abs=0.002)
