"""Commands that make, list and revoke named tokens."""

from enum import StrEnum
from typing import Annotated

import typer

from nextpoint.cli.connecting import connect
from nextpoint.cli.options import Json, Url
from nextpoint.cli.text import report

commands = typer.Typer()
_tokens = typer.Typer(no_args_is_help=True, help="Make, list and revoke named tokens.")
commands.add_typer(_tokens, name="tokens")

TokenName = Annotated[str, typer.Argument(metavar="NAME", help="The token's name.")]


class Role(StrEnum):
    viewer = "viewer"
    instrument = "instrument"
    owner = "owner"


@_tokens.command()
def create(
    name: TokenName,
    role: Annotated[Role, typer.Option(help="A viewer reads. An instrument also runs the loop.")],
    campaign: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Limit it to this campaign, where * stands for any text. Repeat for more.",
            show_default="all",
        ),
    ] = None,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Make a token and print it. It is never shown again."""
    with connect(url) as client:
        made = client.tokens.create(name, role.value, campaign)
    report(made["token"], made, as_json)


@_tokens.command("list")
def list_tokens(url: Url = None, as_json: Json = False) -> None:
    """List the named tokens."""
    from nextpoint.cli.display import table

    with connect(url) as client:
        found = client.tokens.list()
    if as_json or not found:
        return report("there are no named tokens", found, as_json)
    rows = [
        [each["name"], each["role"], " ".join(each["campaigns"] or ["*"]), each["created"][:10]]
        for each in found
    ]
    return table(["name", "role", "campaigns", "created"], rows)


@_tokens.command()
def revoke(name: TokenName, url: Url = None, as_json: Json = False) -> None:
    """Revoke a token, and end its streams and its browsers' sessions."""
    with connect(url) as client:
        client.tokens.revoke(name)
    report(f"{name}: revoked", {"revoked": name}, as_json)
