"""The dataset types, in the order in which the studio offers them."""

from typing import Any

from factories.catalog import Declaration
from runner.copy.datasets.files import (
    AZURE_BLOB,
    BINARY,
    DELIMITED_TEXT,
    FILE_SHARE,
    JSON,
    OTHER_FORMATS,
)
from runner.copy.datasets.tables import TABLE_TYPES

DATASET_TYPES: list[Declaration[Any]] = [
    DELIMITED_TEXT,
    BINARY,
    JSON,
    OTHER_FORMATS,
    AZURE_BLOB,
    FILE_SHARE,
    *TABLE_TYPES,
]
