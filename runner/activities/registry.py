"""The activity types, in the order in which the studio offers them."""

from typing import Any

from factories.catalog import Declaration
from runner.activities.check_slice import CHECK_SLICE
from runner.activities.copy import COPY
from runner.activities.fail import FAIL
from runner.activities.wait import WAIT

ACTIVITY_TYPES: list[Declaration[Any]] = [COPY, WAIT, FAIL, CHECK_SLICE]
