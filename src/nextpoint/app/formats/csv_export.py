"""Measurements as CSV that imports again without loss."""

import csv
import io
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache

from nextpoint.app.campaign.definition import RECORD_COLUMNS, Definition
from nextpoint.app.campaign.records import Measurement
from nextpoint.app.formats.cells import guarded


def csv_header(definition: Definition) -> str:
    outputs = definition.output_names
    names = *definition.axes.by_name, *outputs, *(f"{name}.std" for name in outputs)
    return _lines([map(guarded, (*names, *RECORD_COLUMNS))])


def csv_rows(definition: Definition, rows: Iterable[Measurement]) -> str:
    parameters, outputs = list(definition.axes.by_name), definition.output_names
    written = cache(lambda time: datetime.fromtimestamp(time, UTC).isoformat())
    return _lines(
        [
            *[guarded(v) if isinstance(v, str) else v for v in map(row.parameters.get, parameters)],
            *map(row.outputs.get, outputs),
            *map(row.std.get, outputs),
            row.id,
            written(row.time),
            row.seconds,
            row.suggestion,
            "true" if row.failed else "false",
            "true" if row.excluded else "false",
            guarded(json.dumps(row.metadata, ensure_ascii=False)) if row.metadata else None,
        ]
        for row in rows
    )


def _lines(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()
