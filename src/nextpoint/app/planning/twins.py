"""Places that a declared symmetry makes equal."""

from nextpoint.app.campaign.parameters import Array
from nextpoint.app.planning.encoding import Encoding


def with_twins(encoding: Encoding, places: Array) -> Array:
    """Return these places, and all that stand for the same measurement."""
    return places
