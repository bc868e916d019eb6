"""Who is calling: a token's name, its role and the campaigns that it reaches."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, get_args

from nextpoint.app.campaign.errors import Forbidden, quoted

Role = Literal["viewer", "instrument", "owner"]
"""Each may do all that the ones before it may."""

_RANKS = {role: rank for rank, role in enumerate(get_args(Role))}


@dataclass(frozen=True)
class Caller:
    """`campaigns` holds names, in which * stands for any text. None stands for all."""

    name: str
    role: Role
    campaigns: tuple[str, ...] | None = None
    created: float | None = None

    def has(self, role: Role) -> bool:
        return _RANKS[self.role] >= _RANKS[role]

    def reaches(self, campaign: str) -> bool:
        return self.campaigns is None or any(fnmatchcase(campaign, p) for p in self.campaigns)

    def require_role(self, role: Role, action: str = "this") -> None:
        if not self.has(role):
            raise Forbidden(
                f"{action} needs the role {role}, and the token {quoted(self.name)} has {self.role}"
            )

    def require_campaign(self, campaign: str) -> None:
        """The refusal is the same whether or not the campaign exists."""
        if not self.reaches(campaign):
            raise self.refusal(f"{quoted(campaign)} is not among them")

    def refusal(self, reason: str) -> Forbidden:
        listed = quoted(self.campaigns)
        return Forbidden(
            f"the token {quoted(self.name)} is limited to the campaigns {listed}; {reason}"
        )


# Holds the server's own token, or calls a server that asks for none.
OWNER = Caller("owner", "owner")
