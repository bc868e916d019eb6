"""A server's campaigns."""

import os
from collections.abc import Mapping
from typing import Any

from nextpoint.client.campaign import Campaign
from nextpoint.client.connection import Connection
from nextpoint.client.courier import Courier
from nextpoint.client.shapes import CampaignInfo
from nextpoint.client.tokens import Tokens


class Client:
    """A connection to a nextpoint server.

    Args:
        url: By default NEXTPOINT_URL, or http://127.0.0.1:8000.
        token: By default NEXTPOINT_TOKEN or, for a server on this machine, its token file.
        user: The name to give in the audit log. By default, the login name.
        retry_for: Seconds to keep trying while the server is away. Nothing is stored twice.
        timeout: Seconds to wait for one answer.
        spool: A folder in which results wait while the server is away, so that `tell` need not.
            They are sent before any later request, also by a later program with that folder.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        user: str | None = None,
        retry_for: float = 600.0,
        timeout: float = 300.0,
        spool: str | os.PathLike[str] | None = None,
    ) -> None:
        settings = url, token, user, retry_for, timeout
        self._courier = None if spool is None else Courier(spool, *settings)
        self._connection = self._courier or Connection(*settings)
        self.tokens = Tokens(self._connection)

    def create(
        self,
        definition: Mapping[str, Any] | None = None,
        *,
        instrument: str = "default",
        **fields: Any,
    ) -> Campaign:
        """Make a campaign, or go on with it if it was made from the same definition.

        The definition is a mapping, keyword arguments, or both.
        """
        body = {**(definition or {}), **fields}
        name = self._connection.request("POST", "/campaigns", body=body).json()["name"]
        return self.campaign(name, instrument=instrument)

    def campaign(self, name: str, *, instrument: str = "default") -> Campaign:
        """Return an existing campaign. Parallel workers each give their own `instrument`."""
        return Campaign(self._connection, name, instrument)

    def campaigns(self) -> list[CampaignInfo]:
        return self._connection.request("GET", "/campaigns").json()["campaigns"]

    @property
    def spooled(self) -> int:
        """How many calls' results wait in the spool."""
        return len(self._courier.spool.waiting()) if self._courier else 0

    def flush(self) -> None:
        """Return once the server has all that was spooled. This tries for `retry_for` seconds."""
        if self._courier:
            self._courier.flush()

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
