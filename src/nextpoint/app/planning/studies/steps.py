"""The questions by which the server has the worker carry out a study, a short step at a time."""

from typing import Any, NamedTuple
from uuid import UUID

from nextpoint.app.campaign.errors import Problem
from nextpoint.app.campaign.studies import Study


class Begin(NamedTuple):
    """Take the models as they are now. Answered by a `Stand`, as `Continue` is."""

    key: UUID
    study: Study


class Continue(NamedTuple):
    key: UUID


class Drop(NamedTuple):
    key: UUID


class Stand(NamedTuple):
    """A study has ended once it has a result, or a problem."""

    share: float = 0.0
    result: dict[str, Any] | None = None
    problem: Problem | None = None
