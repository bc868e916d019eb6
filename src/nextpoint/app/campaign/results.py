"""A result as an instrument posts it, and its checks against a definition."""

import hashlib
import json
import math
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema, WrapValidator, field_validator

from nextpoint.app.campaign import limits
from nextpoint.app.campaign.definition import Definition
from nextpoint.app.campaign.errors import Invalid, TooLarge, unknown
from nextpoint.app.campaign.knowledge.noise import check_reading
from nextpoint.app.campaign.schema import Id, Label, NonNegative, Strict, Time, validated
from nextpoint.app.campaign.traces import SentTrace

NOTHING_TO_STORE = "there is no measurement with a value in the request"
# Rows are checked, stored and read this many at a time, which takes some tens of milliseconds.
PAGE, _PAGE_CELLS = 1000, 50_000

# Not a union, whose errors would name every member.
Reading = Annotated[
    float | None,
    WrapValidator(lambda value, as_number: value if isinstance(value, bool) else as_number(value)),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "boolean"}, {"type": "null"}]}),
]


class Result(Strict):
    """One measurement."""

    suggestion: Id | None = None
    """The suggestion that it answers. Without it, all parameters are needed."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Positions as read back. Those left out come from the suggestion."""
    outputs: dict[str, Reading] = Field(default_factory=dict)
    """`null` or `NaN` means that an output has no value. A yes/no one takes true or false."""
    std: dict[str, float | None] = Field(default_factory=dict)
    """Standard deviations in the outputs' own units. Without them, the noise is learned."""
    arrays: dict[Label, SentTrace] = Field(default_factory=dict, max_length=limits.ARRAYS)
    """Spectra and images. One sent without an axis keeps that of the one before it."""
    seconds: NonNegative | None = None
    """The time that the measurement took, travel aside."""
    failed: bool = False
    """The point could not be measured."""
    excluded: bool = False
    """The machine was at fault: the row is stored, and its suggestion stays open."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    time: Time | None = None
    """When it was measured. By default, when it arrives."""

    @field_validator("std")
    @classmethod
    def _check_std(cls, stds: dict[str, float | None]) -> dict[str, float | None]:
        for name, std in stds.items():
            if std is not None and std < 0:
                raise Invalid(f"that of {name} should be 0 or more, not {std}")
        return stds

    @field_validator("metadata")
    @classmethod
    def _check_metadata(cls, metadata: dict[str, Any]) -> dict[str, Any]:
        if not metadata:
            return metadata
        try:
            text = json.dumps(metadata, allow_nan=False)
        except ValueError:
            raise Invalid("NaN and infinity cannot be stored; send null or text") from None
        if "\\u0000" in text.replace("\\\\", ""):
            raise Invalid("the NUL character cannot be stored")
        if len(text) > limits.METADATA_BYTES:
            raise Invalid(f"it is larger than the limit of {limits.METADATA_BYTES} bytes")
        return metadata

    def values(self, definition: Definition) -> tuple[dict[str, float | None], dict[str, float]]:
        """Return every output, with None where it has no finite value, and the usable stds."""
        names = definition.output_names
        for name in (*self.outputs, *self.std):
            if name not in names:
                raise Invalid(unknown("output", name, names))
        outputs = {name: _finite(self.outputs.get(name)) for name in names}
        stds = {name: std for name, std in self.std.items() if std is not None and std < math.inf}
        for output in () if self.failed or self.excluded else definition.outputs:
            if (value := self.outputs.get(output.name)) is not None and math.isfinite(value):
                check_reading(definition, output, value, stds.get(output.name), self.seconds)
        return outputs, stds

    @property
    def has_infinity(self) -> bool:
        values = (*self.outputs.values(), *self.std.values())
        return math.inf in values or -math.inf in values

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the content, whatever the order of its keys."""
        return fingerprint(json.dumps(self.__dict__, sort_keys=True, default=str))


class Results:
    """Results in pages. A full page is packed, since as objects it takes ten times the memory."""

    def __init__(self, results: Iterable[Result] = ()) -> None:
        self.have_arrays = False
        self._page_rows = PAGE
        self._packed: list[bytes] = []
        self._last: list[Result] = []
        for result in results:
            self.append(result)

    def __len__(self) -> int:
        return self._page_rows * len(self._packed) + len(self._last)

    def __iter__(self) -> Iterator[Result]:
        for page in self.pages():
            yield from page

    def __getitem__(self, index: int) -> Result:
        return self._page(index // self._page_rows)[index % self._page_rows]

    @property
    def are_many(self) -> bool:
        return bool(self._packed)

    def append(self, result: Result) -> None:
        if not self._last:
            self._page_rows = page_rows(len(result.parameters) + len(result.outputs))
        elif len(self._last) == self._page_rows:
            self._packed.append(pickle.dumps([each.__dict__ for each in self._last]))
            self._last = []
        self._last.append(result)
        if result.arrays:
            self.have_arrays = True

    def pages(self) -> Iterator[list[Result]]:
        return map(self._page, range(len(self._packed) + 1))

    def _page(self, number: int) -> list[Result]:
        if number == len(self._packed):
            return self._last
        page = [Result.__new__(Result) for _ in range(self._page_rows)]
        for result, fields in zip(page, pickle.loads(self._packed[number]), strict=True):
            result.__setstate__({"__dict__": fields})
        return page


@dataclass(frozen=True)
class Batch:
    """The results of one request.

    Attributes:
        digest: A fingerprint of them all.
        lines: For a table that has lines, that of each result.
        exported_ids: By their index, the ids that results from an export had.
        after: Such results are not compared with the stored ones up to this id.
    """

    form: Literal["object", "list", "table"]
    results: Results
    digest: str
    lines: Sequence[int] = ()
    warnings: Sequence[str] = ()
    exported_ids: Mapping[int, int] = field(default_factory=dict)
    after: int = 0

    @classmethod
    def from_json(cls, body: object) -> "Batch":
        if not isinstance(body, list):
            result = validated(Result, body)
            return cls("object", Results([result]), result.digest)
        check_row_count(len(body))
        results = Results(validated(Result, item, f"[{i}]") for i, item in enumerate(body))
        return cls("list", results, fingerprint(json.dumps(body, sort_keys=True)))

    def place(self, index: int) -> str:
        """Name a result at the start of a message."""
        if self.form == "object":
            return ""
        return f"line {self.lines[index]}: " if self.lines else f"[{index}]: "


def page_rows(width: int) -> int:
    """A page of wide rows has fewer."""
    return min(PAGE, 1 + _PAGE_CELLS // (width or 1))


def check_row_count(count: int) -> None:
    if count > limits.ROWS:
        raise TooLarge(f"a request may hold {limits.ROWS} measurements; send them in parts")
    if not count:
        raise Invalid(NOTHING_TO_STORE)


def fingerprint(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
