"""The studies that users can ask of a campaign's models."""

from nextpoint.app.campaign.studies.inputs import Inputs, holding
from nextpoint.app.campaign.studies.kinds import (
    InversionStudy,
    MatchStudy,
    PropagationStudy,
    SobolStudy,
    Study,
    ToleranceStudy,
)

__all__ = [
    "Inputs",
    "InversionStudy",
    "MatchStudy",
    "PropagationStudy",
    "SobolStudy",
    "Study",
    "ToleranceStudy",
    "holding",
]
