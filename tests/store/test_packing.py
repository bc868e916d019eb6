"""Stored models come back as they were, and can bring no code with them."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

from nextpoint.app.planning.packing import Unpackable, pack, unpack
from nextpoint.gp.data import Data
from nextpoint.gp.inference.methods import condition
from nextpoint.gp.knowledge import Knowledge
from nextpoint.gp.mapping.training import train


def test_a_fit_predicts_the_same_to_the_last_bit():
    points = np.random.default_rng(0).uniform(size=(30, 2))
    data = Data.of(points, np.exp(5 * points.sum(axis=1)))
    fit = train(np.arange(2), Knowledge(), data, None, quick=True)
    again = unpack(pack(fit))
    before, after = (condition(each.model, data).predict(points / 2) for each in (fit, again))
    np.testing.assert_array_equal(before, after)
    assert pack(again) == pack(fit)


def test_plain_values_keep_their_types():
    value = {1: (None, True, -np.inf), "a": [np.float32(0.1), np.zeros((0, 2), bool), np.array(3)]}
    assert repr(unpack(pack(value))) == repr(value)


@dataclass
class OfASite:
    gain: float


@pytest.mark.parametrize("value", [OfASite(1.0), print, lambda: 0, np.array([None])])
def test_what_is_not_ours_is_not_packed(value):
    with pytest.raises(Unpackable):
        pack([value])


@pytest.mark.parametrize(
    "tree",
    [
        ["name", "builtins:print"],
        ["name", "nextpoint.gp.model:replace"],
        ["name", "nextpoint.gp.model:np.load"],
        ["name", "nextpoint.gp.absent:Model"],
        ["object", "pathlib:Path", {}],
        ["object", "nextpoint.gp.priors:Normal", {"centre": 0}],
        ["object", "nextpoint.gp.priors:Normal", {"centre": 0, "spread": 1, "__class__": 0}],
        ["object", "nextpoint.gp.noise.scatter:Scatter", {"__class__": 0}],
        ["array", "O", [1], "AAAAAAAAAAA="],
        ["eval", ["1"]],
        {},
    ],
)
def test_what_is_foreign_or_outdated_is_not_unpacked(tree):
    with pytest.raises(Unpackable):
        unpack(json.dumps(tree).encode())
