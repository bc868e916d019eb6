"""Commands for inverse problems and uncertainty."""

import typer

commands = typer.Typer()
