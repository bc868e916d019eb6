"""The command to watch and cancel HGDL, a global search or MCMC."""

import time
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from nextpoint.cli import text
from nextpoint.cli.connecting import opened
from nextpoint.cli.options import Json, Name, Url

commands = typer.Typer()

_LOOK_AGAIN_SECONDS = 0.5
_SUMMARY = "method", "gain", "found", "draws", "acceptance", "r_hat"


@commands.command()
def trainings(
    name: Name,
    watch: Annotated[bool, typer.Option("--watch", help="Wait until none is running.")] = False,
    cancel: Annotated[
        bool, typer.Option("--cancel", help="Stop them, and keep the best so far.")
    ] = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Show, watch or cancel the runs of HGDL, a global search or MCMC."""
    from nextpoint.cli.display import share_bar, table

    with opened(url, name) as campaign:
        runs = campaign.cancel_trainings() if cancel else campaign.trainings()
        with share_bar("Training") as show:
            while watch and (shares := [r["progress"] for r in runs if r["state"] == "running"]):
                show(min(shares))
                time.sleep(_LOOK_AGAIN_SECONDS)
                runs = campaign.trainings()
    if as_json or not runs:
        missing = "no training is running" if cancel else "see model.training; none has run yet"
        return text.report(f"{name}: {missing}", {"trainings": runs}, as_json)
    rows = [
        [r["id"], ", ".join(r["outputs"]), r["measurements"], r["state"], f"{r['progress']:.0%}"]
        for r in runs
    ]
    table(["id", "outputs", "measurements", "state", "progress"], rows)
    latest = {output: found for r in reversed(runs) for output, found in r["findings"].items()}
    for output, found in latest.items():
        table([output, ""], [[key, found[key]] for key in _SUMMARY if key in found])
        for number, optimum in enumerate(found.get("optima", ()), 1):
            head = f"optimum {number}, {optimum['behind']:.2f} nats behind"
            table([head, "value", "from", "to", ""], _rows(optimum["values"], optimum))
        if "medians" in found:
            table(["", "median", "from", "to", ""], _rows(found["medians"], found))
    if runs[0]["error"]:
        text.warn(runs[0]["error"])
    return None


def _rows(values: Mapping[str, float], found: Mapping[str, Any]) -> list[list[Any]]:
    def flags(name: str) -> str:
        return ", ".join(flag for flag in ("loose", "held") if name in found.get(flag, ()))

    return [[name, value, *found["intervals"][name], flags(name)] for name, value in values.items()]
