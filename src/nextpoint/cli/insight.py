"""Commands that compare models, forecast, and embed arrays."""

import typer

commands = typer.Typer()
