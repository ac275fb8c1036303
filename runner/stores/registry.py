"""The linked service types, in the order in which the studio offers them."""

from typing import Any

from factories.catalog import Declaration

STORE_TYPES: list[Declaration[Any]] = []
