"""A stream's first rows, as JSON."""

import json

from factories.definitions.node import Json
from runner.dataflows.casts import json_text
from runner.dataflows.database import Database
from runner.dataflows.errors import Position
from runner.dataflows.streams import Stream
from runner.formats.doubles import as_double


def _number(text: str) -> float | str:
    """One that a double cannot hold stays text."""
    return text if (double := as_double(text)) is None else double


def sample(
    database: Database, stream: Stream, at: Position, limit: int, *, for_output: bool = False
) -> list[list[Json]]:
    """Decimals are text, as in every preview, unless a pipeline's expressions are to read them."""
    if not stream.fields:
        return []
    query = stream.in_order(*(json_text(each.value, at).sql for each in stream.fields)).limit(limit)
    as_text = [each.value.type.kind == "decimal" and not for_output for each in stream.fields]
    return [
        [
            text if text is None or is_text else json.loads(text, parse_float=_number)
            for text, is_text in zip(row, as_text, strict=True)
        ]
        for row in database.rows(query, at)
    ]
