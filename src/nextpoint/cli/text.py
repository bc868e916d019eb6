"""Lines for people, and JSON for programs."""

import json
import math
import sys
from collections.abc import Mapping
from datetime import datetime
from typing import Any


def say(line: object) -> None:
    _write(line, is_error=False)


def warn(line: object) -> None:
    _write(f"nextpoint: {line}", is_error=True)


def say_json(body: Any, *, indent: int | None = 2) -> None:
    sys.stdout.write(json.dumps(body, indent=indent) + "\n")
    sys.stdout.flush()


def report(line: object, body: Any, as_json: bool) -> None:
    if as_json:
        say_json(body)
    else:
        say(line)


def report_standing(info: Mapping[str, Any], as_json: bool) -> None:
    report(standing(info), info, as_json)
    for warning in info["warnings"]:
        warn(warning)


def report_result(measurement: int, result: Mapping[str, Any], as_json: bool) -> None:
    """Print one line about a result that has been stored."""
    if as_json:
        fields = {name: value for name, value in result.items() if name != "arrays"}
        strict = json.loads(json.dumps(fields), parse_constant=lambda _: None)
        say_json({"id": measurement, **strict}, indent=None)
    else:
        say(measured(measurement, result))


def shown(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.6g}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)


def listed(values: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={shown(value)}" for name, value in values.items())


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def titled(quantity: Mapping[str, Any]) -> str:
    """Name a parameter or an output, with its unit."""
    return quantity["name"] + (f" ({quantity['unit']})" if quantity.get("unit") else "")


def standing(info: Mapping[str, Any]) -> str:
    reason = f" ({info['reason']})" if info.get("reason") else ""
    size = counted(info["measurements"], "measurement")
    return f"{info['name']}: {info['status']}{reason}, {size}"


def measured(measurement: int, result: Mapping[str, Any]) -> str:
    """Describe a result, as it was sent or as it is stored."""
    verdicts = [verdict for verdict in ("failed", "excluded") if result.get(verdict)]
    values = {name: v for name, v in result.get("outputs", {}).items() if v is not None}
    what = " ".join(filter(None, [listed(values), *result.get("arrays", ()), *verdicts]))
    point = f"point {result['suggestion']}" if result.get("suggestion") else ""
    where = listed(result.get("parameters", {})) or point
    error = result.get("metadata", {}).get("error") if verdicts else None
    return f"#{measurement}  {where}  {what or 'failed'}" + (f": {error}" if error else "")


def clock(time: str, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromisoformat(time).astimezone().strftime(pattern)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    hours, minutes = divmod(math.floor(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def _write(line: object, *, is_error: bool) -> None:
    from nextpoint.bridge.words import one_line

    # Looked up late, since a progress bar swaps the streams. One write keeps threads apart.
    stream = sys.stderr if is_error else sys.stdout
    stream.write(one_line(line) + "\n")
    stream.flush()


def estimate(mean: float | None, std: float | None) -> str | None:
    return None if mean is None or std is None else f"{shown(mean)} ± {std:.2g}"
