"""Distributions of one quantity, in its own unit."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import stats

from nextpoint.app.campaign import limits
from nextpoint.app.campaign.errors import Invalid
from nextpoint.app.campaign.parameters import Array
from nextpoint.app.campaign.schema import Strict

# The squares of larger numbers, and of smaller spreads, leave the range of a float.
Number = Annotated[float, Field(ge=-1e100, le=1e100)]
Spread = Annotated[float, Field(ge=1e-100, le=1e100)]


class Law(Strict):
    @abstractmethod
    def frozen(self) -> Any:
        """Return it as scipy's."""


class Uniform(Law):
    type: Literal["uniform"]
    min: Number
    max: Number

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min >= self.max:
            raise Invalid(f"min must lie below max, {self.max}")
        return self

    def frozen(self) -> Any:
        return stats.uniform(self.min, self.max - self.min)


class Normal(Law):
    type: Literal["normal"]
    mean: Number
    std: Spread

    def frozen(self) -> Any:
        return stats.norm(self.mean, self.std)


class LogNormal(Law):
    type: Literal["lognormal"]
    median: Spread
    sigma: Annotated[float, Field(ge=1e-12, le=10)]
    """The standard deviation of the natural logarithm."""

    def frozen(self) -> Any:
        return stats.lognorm(self.sigma, scale=self.median)


class Samples(Strict):
    """Each of these values is equally likely. A category's are labels."""

    type: Literal["samples"]
    values: Annotated[list[Any], Field(min_length=1, max_length=limits.STUDY_SAMPLE)]


class Readings(Strict):
    """Measured values of an output."""

    type: Literal["samples"]
    values: Annotated[list[Number], Field(min_length=10, max_length=limits.STUDY_SAMPLE)]


class Fixed(Strict):
    type: Literal["fixed"]
    value: Any


OfInput = Annotated[Uniform | Normal | LogNormal | Samples | Fixed, Field(discriminator="type")]
OfOutput = Annotated[Uniform | Normal | LogNormal | Readings, Field(discriminator="type")]


def picked(values: Array, shares: Array) -> Array:
    """Turn shares of [0, 1) into values of a list."""
    return values.take(np.floor(shares * len(values)).astype(int), mode="clip")


def require_paired(lengths: list[int]) -> None:
    if len(lengths) < 2 or len(set(lengths)) > 1:
        raise Invalid('paired: it needs two or more of the type "samples", all of one length')
