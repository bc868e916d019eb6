"""Remembering the role that each point was chosen for, for batch rules that have roles."""

import numpy as np

from nextpoint.app.campaign.parameters import Array


class Roles:
    """It is only a memory. After a restart or an edit, earlier points have no role."""

    def __init__(self) -> None:
        self._by_place: dict[bytes, str] = {}
        self._by_reason: dict[str, str] = {}

    def reason(self, aim: str, role: str) -> str:
        if not role:
            return aim
        self._by_reason[reason := f"{aim}: {role}"] = role
        return reason

    def note(self, place: Array, reason: str) -> None:
        if role := self._by_reason.get(reason):
            self._by_place[_key(place)] = role

    def of(self, places: Array) -> list[str]:
        return [self._by_place.get(_key(place), "") for place in places]


def _key(place: Array) -> bytes:
    return np.rint(place * 1e8).astype(np.int64).tobytes()
