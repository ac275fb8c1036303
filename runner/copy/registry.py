"""The dataset types, in the order in which the studio offers them."""

from typing import Any

from factories.catalog import Declaration

DATASET_TYPES: list[Declaration[Any]] = []
