"""Inputs' distributions in awkward spaces, and the studies that are refused."""

import numpy as np
import pytest
from scipy import stats

from nextpoint.app.campaign import studies
from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.errors import Invalid
from nextpoint.app.campaign.schema import validated
from tests.support.api import axis, definition

KINDS = [axis("x"), axis("rate", 0.01, 100, scale="log"), axis("n", 1, 9, type="integer")]
KINDS += [{"name": "gas", "type": "categorical", "values": ["Ar", "N2"]}]
MIXTURE = {"parameters": [axis("a"), axis("b"), axis("c")], "constraints": ["a + b + c == 1"]}
LISTED = {"candidates": [{"x": 0, "y": 0}, {"x": 1, "y": 0}, {"x": 1, "y": 1}]}


def normal(mean, std):
    return {"type": "normal", "mean": mean, "std": std}


def samples(*values):
    return {"type": "samples", "values": list(values)}


def fixed(value):
    return {"type": "fixed", "value": value}


def drawn(given, paired=False, readings=None, **fields):
    study = validated(studies.PropagationStudy, {"inputs": given})
    defined = validated(Definition, definition(**fields))
    inputs = studies.Inputs(defined, study.inputs, paired=paired, readings=readings)
    return inputs.sample(4096, np.random.default_rng(0)).T, inputs.warnings


def test_distributions_are_in_the_users_units_whatever_the_scale():
    given = {
        "x": {"type": "lognormal", "median": 0.2, "sigma": 0.3},
        "rate": {"type": "uniform", "min": 1, "max": 21},
        "n": {"type": "uniform", "min": 2, "max": 5},
        "gas": samples("Ar", "N2", "N2", "N2"),
    }
    (x, rate, n, gas), warnings = drawn(given, parameters=KINDS)
    assert (np.log(x).mean(), np.log(x).std()) == pytest.approx((np.log(0.2), 0.3), rel=0.01)
    assert (rate.mean(), gas.mean()) == pytest.approx((11, 0.75), rel=0.001)
    assert np.bincount(n.astype(int)).tolist() == [0, 0, 1024, 1024, 1024, 1024]
    assert warnings == []


def test_what_lies_outside_is_left_out_with_a_warning():
    (x, _), (warning,) = drawn({"x": normal(0.1, 0.1)})
    assert x.mean() == pytest.approx(stats.truncnorm.mean(-1, 9, 0.1, 0.1), rel=0.002)
    assert warning.startswith('15.9% of "x" lies outside')
    (x, y), (warning,) = drawn({"x": normal(0.5, 0.1)}, constraints=["x <= y"])
    assert (len(x), (x <= y).all(), "break a constraint" in warning) == (4096, True, True)


def test_an_angle_wraps_round():
    (angle,), warnings = drawn({"t": normal(0, 10)}, parameters=[axis("t", 0, 360, period=360)])
    assert (np.mean(angle > 180), warnings) == (pytest.approx(0.5, abs=0.01), [])


def test_a_mixture_is_spread_evenly_or_drawn_by_rows():
    (a, b, c), _ = drawn({"a": fixed(0.4)}, **MIXTURE)
    np.testing.assert_allclose(b + c, 0.6)
    assert b.std() == pytest.approx(0.6 / 12**0.5, rel=0.1)
    table = {"a": samples(0.1, 0.7), "b": samples(0.6, 0.1), "c": samples(0.3, 0.2)}
    (a, b, c), _ = drawn(table, paired=True, **MIXTURE)
    assert set(zip(a, b, c, strict=True)) == {(0.1, 0.6, 0.3), (0.7, 0.1, 0.2)}


def test_frozen_and_observed_parameters_stay_as_they_are_unless_given():
    fields = {"parameters": [axis("x"), axis("y"), axis("t", controlled=False)]}
    fields |= {"frozen": {"x": 0.2, "y": 0.2}, "readings": np.array([[0, 0, 0.6], [0, 0, 0.7]])}
    (x, y, t), _ = drawn({"y": normal(0.5, 0.1)}, **fields)
    assert (set(x), set(t), round(y.mean(), 2)) == ({0.2}, {0.6, 0.7}, 0.5)


@pytest.mark.parametrize(
    ("kind", "request_", "fields", "reason"),
    [
        ("Sobol", {}, MIXTURE, "need independent inputs"),
        ("Sobol", {}, {"constraints": ["x < y"]}, "need independent inputs"),
        ("Sobol", {}, LISTED, "not every combination"),
        ("Sobol", {"inputs": {"x": fixed(0), "y": fixed(0)}}, {}, "may vary, not 0"),
        ("Sobol", {"samples": 5000}, {}, "such as 8192"),
        ("Sobol", {"output": "Out"}, {}, 'did you mean "out"'),
        ("Propagation", {"inputs": {"a": normal(0.3, 0.1)}}, MIXTURE, "paired samples"),
        ("Propagation", {"inputs": {"x": normal(5, 1)}}, {}, "inputs.x: 100.0% of"),
        ("Propagation", {"inputs": {"z": normal(0, 1)}}, {}, 'unknown parameter "z"'),
        ("Propagation", {"inputs": {"x": samples(0.5, 2)}}, {}, "2 lies outside the bounds"),
        ("Propagation", {"inputs": {"x": samples(0.5)}, "paired": True}, {}, "two or more"),
        ("Propagation", {"inputs": {"gas": normal(0, 1)}}, {"parameters": KINDS}, "a category"),
        ("Propagation", {"inputs": {"gas": fixed("He")}}, {"parameters": KINDS}, 'choose from "Ar'),
        (
            "Match",
            {"targets": {"out": {"value": 1}}, "fixed": {"x": 0.5}},
            LISTED,
            "no legal point",
        ),
        ("Tolerance", {"tolerances": {"x": 0.1}}, {}, "say whether"),
        ("Tolerance", {"goal": "maximize"}, {}, "at least one parameter"),
        ("Tolerance", {"tolerances": {"a": 0.1}, "goal": "maximize"}, MIXTURE, "an equality"),
        (
            "Tolerance",
            {"tolerances": {"rate": 1}},
            {"parameters": KINDS, "goal": "minimize"},
            "log",
        ),
        ("Tolerance", {"tolerances": {"n": 1}}, {"parameters": KINDS, "goal": "minimize"}, "whole"),
    ],
)
def test_refusals_give_the_reason(kind, request_, fields, reason):
    defined = validated(Definition, definition(**fields))
    with pytest.raises(Invalid, match=reason):
        validated(getattr(studies, f"{kind}Study"), request_).check(defined)


def test_sobol_accepts_inputs_that_stay_clear_of_a_constraint():
    defined = validated(Definition, definition(constraints=["x < y"]))
    given = {"x": normal(0.2, 0.03), "y": normal(0.8, 0.03)}
    study = validated(studies.SobolStudy, {"inputs": given})
    study.check(defined)
    assert studies.Inputs(defined, study.inputs).varying.tolist() == [0, 1]
