"""Commands for named tokens."""

import typer

commands = typer.Typer()
