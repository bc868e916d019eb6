"""Trainable numbers, their names, and objects that are made of them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.priors import Normal, Prior

# Where to look for the start of each named hyperparameter, in the user's units.
Ranges = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Label:
    """How a user reads one parameter p: as unit × exp(step × p), or else as origin + unit × p."""

    name: str
    unit: float = 1.0
    step: float = 1.0
    origin: float | None = None

    @property
    def is_positive(self) -> bool:
        return self.origin is None

    def value(self, parameter: float) -> float:
        if self.origin is None:
            return float(self.unit * np.exp(self.step * parameter))
        return float(self.origin + self.unit * parameter)

    def parameter(self, value: float) -> float:
        if self.origin is None:
            return float(np.log(value / self.unit) / self.step) if value > 0 else -np.inf
        return (value - self.origin) / self.unit


@dataclass(frozen=True)
class Dials:
    """Parameters of one kind. They are flat, unconstrained, and scaled so that 1 is a fair step."""

    parameters: Array
    prior: Prior
    labels: tuple[Label, ...] = ()

    @classmethod
    def positive(cls, names: Iterable[str], start: float, spread: float = 1.0) -> "Dials":
        """The logarithms of positive numbers, with a normal prior around their start."""
        labels = tuple(map(Label, names))
        return cls(np.full(len(labels), np.log(start)), Normal(np.log(start), spread), labels)

    @classmethod
    def signed(cls, names: Iterable[str], prior: Prior, start: Array | float = 0.0) -> "Dials":
        labels = tuple(Label(name, origin=0.0) for name in names)
        return cls(np.zeros(len(labels)) + start, prior, labels)

    def with_parameters(self, parameters: Array) -> "Dials":
        return Dials(parameters, self.prior, self.labels)

    def log_prior(self) -> tuple[float, Array]:
        return self.prior(self.parameters)

    @property
    def values(self) -> Array:
        """The parameters as their labels read them."""
        return np.array([each.value(p) for each, p in self.labelled])

    @property
    def labelled(self) -> list[tuple[Label, float]]:
        return list(zip(self.labels, self.parameters.tolist(), strict=False))


class Composite:
    """A frozen dataclass whose parameters are those of its fields, in their order.

    A field counts if it has `with_parameters`, or is a tuple of such.
    """

    @cached_property
    def parameters(self) -> Array:
        return np.concatenate([np.empty(0), *(each.parameters for each in members(self))])

    def with_parameters(self, parameters: Array) -> Self:
        used = 0

        def moved(member: Any) -> Any:
            nonlocal used
            start, used = used, used + len(member.parameters)
            return member.with_parameters(parameters[start:used]) if used > start else member

        return with_members(self, moved)

    def log_prior(self) -> tuple[float, Array]:
        terms = [(0.0, np.empty(0)), *(each.log_prior() for each in members(self))]
        return sum(term[0] for term in terms), np.concatenate([term[1] for term in terms])


def members(whole: Any) -> Iterator[Any]:
    """Yield what a dataclass holds that can be trained."""
    for value in _trainable_fields(whole).values():
        yield from value if isinstance(value, tuple) else [value]


def with_members(whole: Any, change: Any) -> Any:
    changed = {
        name: tuple(map(change, value)) if isinstance(value, tuple) else change(value)
        for name, value in _trainable_fields(whole).items()
    }
    return replace(whole, **changed)


def labels_of(whole: Any) -> dict[int, Label]:
    """Return the labels within anything trainable, by their index in its `parameters`.

    Each parameter is given a mark and looked for, so no wrapper need say how it orders them.
    """
    marks = (np.arange(len(whole.parameters)) + np.pi) * 1e-6
    indices = {mark: index for index, mark in enumerate(marks.tolist())}
    found = _labelled(whole.with_parameters(marks))
    return {indices[mark]: label for label, mark in found if mark in indices}


def _labelled(whole: Any) -> Iterator[tuple[Label, float]]:
    yield from getattr(whole, "labelled", ())
    for member in members(whole):
        yield from _labelled(member)


def _trainable_fields(whole: Any) -> dict[str, Any]:
    held = {f.name: getattr(whole, f.name) for f in (fields(whole) if is_dataclass(whole) else ())}
    return {
        name: value
        for name, value in held.items()
        if hasattr(value[0] if isinstance(value, tuple) and value else value, "with_parameters")
    }
