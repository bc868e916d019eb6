"""The ways to declare an output as a reduction of a measured array."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from nextpoint.app.campaign import limits, plugins
from nextpoint.app.campaign.errors import Invalid, at, unknown
from nextpoint.app.campaign.expressions import Expression, Formula
from nextpoint.app.campaign.schema import Finite, Interval, Label, Positive, Source, Strict


class BaseReduction(Strict):
    array: Label = "spectrum"
    """The name under which measurements carry the array."""


class Windowed(BaseReduction):
    window: Interval | None = None
    """The part of the array's axis to use. By default, all of it."""


class Integral(Windowed):
    """The area under a spectrum, or its mean height."""

    method: Literal["integral", "mean"]


class Ratio(BaseReduction):
    """The integral in one window, over that in another."""

    method: Literal["ratio"]
    window: Interval
    over: Interval


class Peak(Windowed):
    """The highest peak. Its width is the full width at half its height above the background."""

    method: Literal["peak"]
    take: Literal["position", "width", "height"] = "position"


class Fitted(Windowed):
    """A coefficient of a formula, fitted by least squares."""

    method: Literal["fit"]
    formula: Source
    """Written as in Python, over the coefficients and `x`, the axis."""
    guess: Annotated[dict[Label, Finite], Field(min_length=1, max_length=20)]
    """Each coefficient's first value."""
    take: str

    @model_validator(mode="after")
    def _check_formula(self) -> Self:
        if "x" in self.guess:
            raise Invalid('guess: "x" stands for the axis; give the coefficient another name')
        if self.take not in self.guess:
            raise Invalid("take: " + unknown("coefficient", self.take, self.guess))
        with at("formula"):
            self.parsed()
        return self

    def parsed(self) -> Formula:
        """Return a function of rows that hold x, and then the coefficients."""
        return Expression(self.formula, dict.fromkeys(["x", *self.guess])).formula()


class BirchMurnaghan(Windowed):
    """A coefficient of that equation of state, for energies along an axis of volumes."""

    method: Literal["birch_murnaghan"]
    take: Literal["modulus", "modulus_slope", "volume", "energy"] = "modulus"


class Micrograph(Strict):
    """How to find an image's grains."""

    kind: Literal["bright", "dark", "labels"] = "bright"
    """What a grain is: brighter or darker than its boundaries, or an area of one value."""
    pixel: Positive = 1.0
    """The length of a pixel's side."""


class Grains(Micrograph, BaseReduction):
    """A statistic of the equivalent diameters of an image's grains."""

    method: Literal["grains"]
    take: Literal["mean", "median", "std", "count"] = "mean"


def _varied(values: list[float]) -> list[float]:
    if min(values) == max(values):
        raise Invalid("the values are all equal, so they are no distribution")
    return values


Sample = Annotated[
    list[Finite], Field(min_length=5, max_length=limits.TARGET_SAMPLE), AfterValidator(_varied)
]


class Distance(BaseReduction):
    """How far the distribution of an array's values lies from that of a target sample."""

    method: Literal["distance"]
    target: Sample
    metric: Literal["wasserstein", "kl"] = "wasserstein"
    grains: Micrograph | None = None
    """The array is an image, and the values are its grains' equivalent diameters."""
    take: Literal["distance", "relative"] = "distance"
    """`relative` divides it by the distance within which 9 in 10 pairs of replicates lie."""
    replicates: Annotated[list[Sample], Field(min_length=3, max_length=12)] | None = None
    """Samples from repeats at one setting. Without them, the target is resampled."""

    @model_validator(mode="after")
    def _check_replicates(self) -> Self:
        if self.replicates and self.take != "relative":
            raise Invalid('replicates: they serve only "take": "relative"')
        distinct = {tuple(sorted(each)) for each in self.replicates or ()}
        if len(distinct) < len(self.replicates or ()):
            raise Invalid("replicates: two are the same, so they show no scatter")
        return self


class Components(Windowed):
    """The score of one component, of a basis that is learned from all measurements."""

    method: Literal["pca", "nmf", "autoencoder", "gplvm"]
    components: Annotated[int, Field(ge=1, le=limits.COMPONENTS)] = 3
    take: Annotated[int, Field(ge=1)] = 1
    """Which of them, counting from 1."""

    @model_validator(mode="after")
    def _check_take(self) -> Self:
        if self.take > self.components:
            raise Invalid(f"take: should be at most the number of components, {self.components}")
        return self


class Clusters(Windowed):
    """The number of an array's cluster. Mapping it traces the boundaries between clusters."""

    method: Literal["kmeans"]
    clusters: Annotated[int, Field(ge=2, le=limits.COMPONENTS)] = 4


class SiteReduction(BaseReduction):
    """A function that a package on the server offers."""

    method: Literal["site"]
    name: Annotated[Label, plugins.installed_in("reductions")]
    options: plugins.Options = {}
    """Its keyword arguments."""


Learned = Components | Clusters
Reduction = Annotated[
    Integral
    | Ratio
    | Peak
    | Fitted
    | BirchMurnaghan
    | Grains
    | Distance
    | Components
    | Clusters
    | SiteReduction,
    Field(discriminator="method"),
]
