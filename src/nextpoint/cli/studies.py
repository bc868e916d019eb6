"""Commands for inverse problems and uncertainty."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nextpoint.cli import text
from nextpoint.cli.connecting import opened
from nextpoint.cli.errors import Code, fail
from nextpoint.cli.options import Json, Name, Url

if TYPE_CHECKING:
    from nextpoint.bridge.layout import Layout

commands = typer.Typer()

_FORMS = "normal:MEAN,STD, lognormal:MEDIAN,SIGMA, uniform:MIN,MAX or @FILE of samples"
Inputs = Annotated[
    list[str] | None,
    typer.Argument(metavar="[PARAMETER=DISTRIBUTION]...", help=f"A fixed value, {_FORMS}."),
]
Fixed = Annotated[
    list[str] | None, typer.Option("--fix", metavar="NAME=VALUE", help="Hold a parameter.")
]
Output = Annotated[
    str | None, typer.Option(metavar="NAME", help="By default the optimised or only one.")
]
File = Annotated[Path | None, typer.Option(help="Any fields of the request, in JSON or YAML.")]
Detach = Annotated[bool, typer.Option("--detach", help="Print the study's id, and do not wait.")]


class Goal(StrEnum):
    maximize = "maximize"
    minimize = "minimize"


@commands.command()
def match(
    name: Name,
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="[OUTPUT=VALUE[,TOLERANCE]]...")
    ] = None,
    fix: Fixed = None,
    file: File = None,
    detach: Detach = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Find the distinct settings that give these outputs."""
    from nextpoint.cli import distributions, points

    with _study("match", name, file, detach, url, as_json) as (layout, fields):
        fields["fixed"] = points.single(fix, layout)
        fields["targets"] = {
            key: dict(
                zip(("value", "tolerance"), distributions.numbers(key, word, 1, 2), strict=False)
            )
            for key, word in distributions.pairs(targets, layout.outputs).items()
        }


@commands.command()
def tolerance(
    name: Name,
    widths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PARAMETER=WIDTH]...", help="To either side: 0.2, or 5%."),
    ] = None,
    worst: Annotated[bool, typer.Option("--worst", help="Judge by the worst case.")] = False,
    output: Output = None,
    goal: Annotated[Goal | None, typer.Option(help="By default the output's own.")] = None,
    fix: Fixed = None,
    file: File = None,
    detach: Detach = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Find the best setting, when settings hold only to a tolerance."""
    from nextpoint.cli import distributions, points

    with _study("tolerance", name, file, detach, url, as_json) as (layout, fields):
        fields |= {"output": output, "goal": goal, "criterion": "worst" if worst else None}
        fields |= {"fixed": points.single(fix, layout), "tolerances": {}, "relative_tolerances": {}}
        for key, word in distributions.pairs(widths, layout.parameters).items():
            (width,) = distributions.numbers(key, word.removesuffix("%"), 1)
            if word.endswith("%"):
                fields["relative_tolerances"][key] = width / 100
            else:
                fields["tolerances"][key] = width


@commands.command()
def invert(
    name: Name,
    given: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=DISTRIBUTION]...",
            help=f"An output's as observed, or a parameter's initial one: {_FORMS}.",
        ),
    ] = None,
    file: File = None,
    detach: Detach = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Infer the distribution of the inputs from that of the outputs."""
    with _study("invert", name, file, detach, url, as_json) as (layout, fields):
        found = _distributions(given, layout)
        fields["inputs"] = {key: found.pop(key) for key in layout.parameters if key in found}
        fields["observed"] = found


@commands.command()
def propagate(
    name: Name,
    inputs: Inputs = None,
    file: File = None,
    detach: Detach = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Find what uncertain inputs do to the outputs."""
    with _study("propagate", name, file, detach, url, as_json) as (layout, fields):
        fields["inputs"] = _distributions(inputs, layout)


@commands.command()
def sobol(
    name: Name,
    inputs: Inputs = None,
    output: Output = None,
    file: File = None,
    detach: Detach = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Rank the inputs by their share of an output's variance."""
    with _study("sobol", name, file, detach, url, as_json) as (layout, fields):
        fields |= {"inputs": _distributions(inputs, layout), "output": output}


@commands.command()
def studies(
    name: Name,
    study: Annotated[int | None, typer.Argument(metavar="[ID]", help="Wait for this one.")] = None,
    cancel: Annotated[bool, typer.Option("--cancel", help="Cancel it instead.")] = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """List a campaign's studies, or show or cancel one."""
    from nextpoint.cli.display import table

    if cancel and study is None:
        fail("--cancel needs a study's id", Code.USAGE)
    with opened(url, name) as campaign:
        if study is not None and cancel:
            found = campaign.studies.cancel(study)
            return text.report(f"study {study}: {found['state']}", found, as_json)
        if study is not None:
            kind = campaign.studies.get(study)["kind"]
            return _await(kind, lambda show: campaign.studies.result(study, show), as_json)
        kept = campaign.studies.list()
    if as_json or not kept:
        return text.report(f"{name} has no studies yet", {"studies": kept}, as_json)
    rows = [
        [
            s["id"],
            s["kind"],
            s["state"],
            f"{s['progress']:.0%}",
            text.clock(s["created"]),
            s["error"],
        ]
        for s in kept
    ]
    return table(["id", "kind", "state", "progress", "started", "error"], rows)


@contextmanager
def _study(
    kind: str, name: str, file: Path | None, detach: bool, url: str | None, as_json: bool
) -> Iterator[tuple["Layout", dict[str, Any]]]:
    """Yield fields to fill, and then run the study. They are laid over those of the file."""
    from nextpoint.bridge.layout import Layout
    from nextpoint.cli.documents import read_fields

    request = read_fields(file) if file else {}
    fields: dict[str, Any] = {}
    with opened(url, name) as campaign:
        yield Layout.of(campaign.info()), fields
        for field, value in fields.items():
            if value and isinstance(value, dict) and isinstance(request.get(field), dict):
                request[field] |= value
            elif value:
                request[field] = value
        if detach:
            started = campaign.studies.start(kind, **request)
            text.report(started["id"], started, as_json)
        else:
            _await(kind, lambda show: campaign.studies.run(kind, show, **request), as_json)


def _await(kind: str, wait: Callable[[Callable[[float], None]], Any], as_json: bool) -> None:
    from nextpoint.cli import display, findings

    with display.share_bar(kind) as show:
        result = wait(show)
    if as_json:
        text.say_json(result)
    else:
        findings.show(kind, result)


def _distributions(arguments: list[str] | None, layout: "Layout") -> dict[str, Any]:
    from nextpoint.cli.distributions import distribution, pairs

    given = pairs(arguments, [*layout.parameters, *layout.outputs])
    return {name: distribution(name, word, layout) for name, word in given.items()}
