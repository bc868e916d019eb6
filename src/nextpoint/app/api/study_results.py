"""What each kind of study finds."""

from nextpoint.app.api.answers import Answer
from nextpoint.app.api.models import Estimate
from nextpoint.app.campaign.parameters import Point, Value


class Findings(Answer):
    measurements: int
    """The number that the model had when the study began."""
    warnings: list[str]


class Solution(Answer):
    parameters: Point
    ranges: dict[str, list[int | float]]
    """How far each control can go within this solution, given the model's own uncertainty."""
    predicted: dict[str, Estimate]
    misfit: float
    """The largest miss, in tolerances."""
    probability: float
    """That the true outputs there all meet their targets."""


class MatchResult(Findings):
    tolerances: dict[str, float]
    found: int
    """The number of distinct solutions, which may be more than are listed."""
    solutions: list[Solution]
    """The surest first."""
    closest: Solution | None
    """The nearest miss, if there is no solution."""


class JudgedSetting(Answer):
    parameters: Point
    nominal: Estimate
    """The output exactly there."""
    expected: Estimate
    """Its average over the tolerance."""
    worst: Estimate


class ToleranceResult(Findings):
    output: str
    best: JudgedSetting
    without_tolerance: JudgedSetting
    """The plain optimum, for comparison."""


class Histogram(Answer):
    edges: list[float]
    shares: list[float]


class Distribution(Answer):
    mean: float
    std: float
    percentiles: dict[str, float]
    histogram: Histogram


class Shares(Answer):
    shares: dict[str, float]
    """Of each label."""


class UpdatedOutput(Distribution):
    model_std: float
    """The model's own uncertainty over the updated inputs."""


class InversionResult(Findings):
    diagnostic: float
    """The mean weight. It is 1 if the initial distribution reaches all that was observed."""
    effective_samples: float
    information: float
    """The KL divergence from the initial distribution, in nats."""
    inputs: dict[str, Distribution | Shares]
    outputs: dict[str, UpdatedOutput]
    """What the updated inputs give, which should be what was observed."""
    samples: dict[str, list[Value]]
    """Of the updated inputs, as the columns of one table."""


class VarianceShares(Answer):
    inputs: float
    model: float


class PropagatedOutput(Distribution):
    mean_interval: list[float]
    """Where the true mean lies with 95%, given the model's uncertainty."""
    variance: VarianceShares
    """The two add up to the square of `std`. The noise of measuring is in neither."""


class PropagationResult(Findings):
    outputs: dict[str, PropagatedOutput]


class SobolIndex(Answer):
    value: float
    interval: list[float]
    """95%, for the model's uncertainty and the sampling error."""


class SobolIndices(Answer):
    parameter: str
    first_order: SobolIndex
    """The share of the variance that it causes alone."""
    total: SobolIndex
    """The share that it has any part in."""


class SobolResult(Findings):
    output: str
    variance: float
    indices: list[SobolIndices]
    """The largest total first."""


Result = MatchResult | ToleranceResult | InversionResult | PropagationResult | SobolResult
