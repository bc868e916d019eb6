"""A space of very many parameters, as the few columns that the GP sees of it.

They are the parameters that stand apart, the directions of an embedding, and a sketch of how far a
point lies from that. Suggestions have a sketch of zeros. Other measurements lie about as far from
each other in the sketch as they really do, so each informs the model only near itself.
"""

from copy import copy
from dataclasses import replace

import numpy as np

from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.parameters import Array
from nextpoint.app.campaign.width import apart
from nextpoint.app.planning.encoding import Encoding, Legal
from nextpoint.gp.acquisition.domain import Domain
from nextpoint.gp.arrays import Indices
from nextpoint.gp.embeddings import Embedding, Gaussian, Hashed

_SKETCH = 16
# A root mean square of one range counts as this long, so that random points lie far apart.
_STRETCH = 3.0
# A point counts as within the embedding up to this distance in the sketch.
_WITHIN = 0.1
# The directions cross at the start, but no closer to a bound than this.
_MARGIN = 0.02
_OWN = "own "


def encoding_of(definition: Definition) -> Encoding:
    return Embedded(definition) if definition.is_embedded else Encoding(definition)


class Embedded(Encoding):
    """The columns are those of a narrow campaign's `Encoding`, in which the sketch is frozen."""

    def __init__(self, definition: Definition) -> None:
        self.definition, axes, seed = definition, definition.axes, definition.seed or 0
        self._is_control, self._middle = axes.is_controlled, axes.middle
        self._apart = {each.name: each for each in apart(definition)}
        self._is_apart = np.array([name in self._apart for name in axes.by_name])
        start = axes.to_unit(axes.numbers([definition.legal_start or {}]))[0, ~self._is_apart]
        self._centre = np.clip(np.nan_to_num(start, nan=0.5), _MARGIN, 1 - _MARGIN)
        signs = np.random.default_rng([seed, 1]).choice([-1.0, 1.0], (len(start), _SKETCH))
        self._sketching = signs * (_STRETCH / np.sqrt(signs.size))
        kind = Gaussian if definition.strategy.method == "rembo" else Hashed
        self._adopt(kind.drawn(np.flatnonzero(~self._is_apart), seed))

    def grown(self, columns: Array) -> Encoding:
        is_within = np.linalg.norm(columns[:, -_SKETCH:] - 0.5, axis=1) < _WITHIN
        if (embedding := self._embedding.grown(int(is_within.sum()))) is self._embedding:
            return self
        (larger := copy(self))._adopt(embedding)
        return larger

    def columns_of(self, name: str) -> Indices:
        return self._narrow.columns_of(_OWN + str(list(self._apart).index(name)))

    def domain(self, context: Array) -> Domain:
        narrow = self._narrow.domain(context)
        assert isinstance(narrow, Legal)
        return replace(narrow, axes=self.axes)

    def encode(self, numbers: Array) -> Array:
        units = self.definition.axes.to_unit(numbers)[:, ~self._is_apart]
        offsets = units - self._centre
        with np.errstate(invalid="ignore", over="ignore"):
            along = self._embedding.project(offsets / self._room(offsets))
            across = (units - self._units(along)) @ self._sketching
        return self._narrow.encode(np.hstack([numbers[:, self._is_apart], along, 2 * across]))

    def decode(self, columns: Array) -> Array:
        narrow, is_apart = self._narrow.decode(columns), self._is_apart[self._is_control]
        own, units = int(is_apart.sum()), np.full((len(columns), len(is_apart)), 0.5)
        units[:, ~is_apart] = self._units(narrow[:, own:-_SKETCH])
        numbers = self.definition.controls.from_unit(units)
        numbers[:, is_apart] = narrow[:, :own]
        return numbers

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self._narrow.sample(count, rng)

    def _adopt(self, embedding: Embedding) -> None:
        self._embedding, frozen = embedding, self.definition.frozen
        own = [
            each.model_dump(exclude_defaults=True) | {"name": _OWN + str(index)}
            for index, each in enumerate(self._apart.values())
        ]
        names = list(map(str, range(embedding.dimensions + _SKETCH)))
        held = {_OWN + str(i): frozen[name] for i, name in enumerate(self._apart) if name in frozen}
        fields = {
            "name": "narrow",
            "parameters": own + [{"name": name, "min": -1, "max": 1} for name in names],
            "outputs": [{"name": "output"}],
            "frozen": held | dict.fromkeys(names[-_SKETCH:], 0.0),
        }
        self._narrow = narrow = Encoding(Definition.model_validate(fields))
        self.axes = np.minimum(narrow.axes, len(own) + embedding.dimensions)
        self.ordered, self.is_observed = narrow.ordered, narrow.is_observed
        self.is_clock = narrow.is_clock

    def _units(self, along: Array) -> Array:
        shares = self._embedding.lift(along)
        return self._centre + shares * self._room(shares)

    def _room(self, directions: Array) -> Array:
        """How far each parameter can go from the centre, up or down."""
        return np.where(directions > 0, 1 - self._centre, self._centre)
