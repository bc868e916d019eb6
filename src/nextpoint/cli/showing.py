"""Commands that show what the server holds."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from nextpoint.cli import text
from nextpoint.cli.connecting import connect, opened
from nextpoint.cli.options import Json, Name, Url

commands = typer.Typer()

# What the server adds to a definition.
_STATE = {
    *("status", "reason", "stopped_by", "measurements", "excluded"),
    *("seconds", "created", "warnings"),
}
_RULES = ("constraints", "regions", "frozen", "start", "validity", "stop")
_LONGEST_LIST = 8


@commands.command("list")
def list_campaigns(url: Url = None, as_json: Json = False) -> None:
    """List the campaigns."""
    from nextpoint.cli.display import table

    with connect(url) as client:
        found = client.campaigns()
    if as_json or not found:
        advice = "There are no campaigns; `nextpoint create` makes one."
        return text.report(advice, {"campaigns": found}, as_json)
    rows = [
        [
            *(info["name"], info["status"], info["measurements"]),
            _some([each["name"] for each in info["parameters"]]),
            _some([f"{each['name']} ({each['goal']})" for each in info["outputs"]]),
            text.clock(info["created"], "%Y-%m-%d %H:%M"),
        ]
        for info in found
    ]
    return table(["name", "status", "measurements", "parameters", "outputs", "created"], rows)


@commands.command()
def show(
    name: Name,
    last: Annotated[int, typer.Option(min=0, help="How many measurements to show.")] = 5,
    definition: Annotated[
        bool, typer.Option("--definition", help="Print only that, as `create` takes it.")
    ] = False,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Show a campaign, its open points and its latest results."""
    with opened(url, name) as campaign:
        info = campaign.info()
        if definition:
            return text.say_json({k: v for k, v in info.items() if k not in _STATE})
        points = [*campaign.suggestions("open"), *campaign.suggestions("queued")]
        latest = campaign.measurements(max(info["measurements"] + info["excluded"] - last, 0))
    if as_json:
        return text.say_json({**info, "suggestions": points, "latest": latest})
    text.report_standing(info, as_json=False)
    for warning in info["warnings"]:
        text.say(f"Note: {warning}.")
    _show_definition(info)
    _show_points(info, points)
    return _show_measurements(info, latest)


def _show_definition(info: Mapping[str, Any]) -> None:
    spent = ", ".join(f"{text.duration(s)} {what}" for what, s in info["seconds"].items())
    text.say(f"{info['excluded']} excluded; {spent}")
    rows = [[each["name"], _range(each), each.get("unit")] for each in info["parameters"]]
    _section(["parameter", "values", "unit"], rows)
    rows = [
        [each["name"], each["goal"], each.get("unit"), _set(each.get("reduce"))]
        for each in info["outputs"]
    ]
    _section(["output", "goal", "unit", "derived by"], rows)
    rules = [
        [field, _set(each)]
        for field in _RULES
        for each in (info[field] if isinstance(info.get(field), list) else [info.get(field)])
        if _set(each)
    ]
    if info.get("candidates"):
        rules.append(["candidates", text.counted(len(info["candidates"]), "point")])
    _section(["rule", "value"], rules)


def _show_points(info: Mapping[str, Any], points: Sequence[Mapping[str, Any]]) -> None:
    parameters = info["parameters"]
    rows = [
        [
            each["id"],
            *(each["parameters"].get(parameter["name"]) for parameter in parameters),
            *(each["state"], each["instrument"], each["reason"]),
        ]
        for each in points
    ]
    _section(["point", *map(text.titled, parameters), "state", "instrument", "reason"], rows)


def _show_measurements(info: Mapping[str, Any], latest: Sequence[Mapping[str, Any]]) -> None:
    quantities = [*info["parameters"], *info["outputs"]]
    rows = [
        [
            row["id"],
            *((row["parameters"] | row["outputs"]).get(each["name"]) for each in quantities),
            text.clock(row["time"], "%H:%M:%S"),
            " ".join(verdict for verdict in ("failed", "excluded") if row[verdict]),
        ]
        for row in latest
    ]
    _section(["measurement", *map(text.titled, quantities), "time", "note"], rows)


def _section(heads: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    from nextpoint.cli.display import table

    if rows:
        text.say("")
        table(heads, rows)


def _range(parameter: Mapping[str, Any]) -> str:
    if parameter.get("values"):
        span = _some(parameter["values"])
    else:
        span = f"{text.shown(parameter.get('min'))} to {text.shown(parameter.get('max'))}"
    notes = [
        f"{field} {text.shown(parameter[field])}"
        for field in ("step", "period", "speed", "settle", "max_move")
        if parameter.get(field)
    ]
    notes += ["log"] * (parameter.get("scale") == "log")
    return ", ".join([span, *notes, *["observed"] * (not parameter["controlled"])])


def _set(fields: Any) -> Any:
    """Show those fields of a mapping that are set."""
    if not isinstance(fields, dict):
        return fields
    return text.listed({name: value for name, value in fields.items() if value is not None})


def _some(values: Sequence[Any]) -> str:
    more = [f"… ({len(values)} in all)"] * (len(values) > _LONGEST_LIST)
    return ", ".join([*map(text.shown, values[:_LONGEST_LIST]), *more])
