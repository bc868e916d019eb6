"""A site's own methods, which installed packages offer through entry points.

A definition only ever names one. No code comes through the API.
"""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo

from nextpoint.app.campaign.errors import Invalid, unknown
from nextpoint.app.campaign.schema import Finite, Label

Group = Literal["kernels", "means", "acquisitions", "reductions"]

# The context for validating what is stored, which must open even if a package has since gone.
STORED = {"is_stored": True}

Options = Annotated[dict[Label, bool | int | Finite | Label], Field(max_length=50)]


def names(group: Group) -> list[str]:
    """List a group without importing any of it."""
    return list(_offered(group))


def load(group: Group, name: str) -> Any:
    return _entry(group, name).load()


def installed_in(group: Group) -> AfterValidator:
    """Annotates a name. It refuses one that no package offers, but not in a stored definition."""

    def check(name: str, info: ValidationInfo) -> str:
        if info.context != STORED:
            _entry(group, name)
        return name

    return AfterValidator(check)


def _entry(group: Group, name: str) -> EntryPoint:
    if name not in (offered := _offered(group)):
        otherwise = f"no package on the server offers one in the group nextpoint.{group}"
        raise Invalid(unknown(f"site {group.removesuffix('s')}", name, offered, otherwise))
    return offered[name]


@cache
def _offered(group: Group) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=f"nextpoint.{group}")}
