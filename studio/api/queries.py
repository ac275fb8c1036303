"""Version 2's run queries: their filters, order and continuation."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django.core import signing
from django.db.models import Model, Q, QuerySet
from django.http import HttpResponse, JsonResponse

from factories import clock
from factories.calendars.windows import Window
from factories.definitions.node import JsonObject, Node
from factories.definitions.times import format_time, parse_time
from runner.models import ActivityRun
from studio.api.calls import Call

M = TypeVar("M", bound=Model)

PAGE_SIZE = 100
MOST_FILTERS = 20
MOST_VALUES = 100

Operands = Mapping[str, tuple[str, Callable[[Node], Any]]]
"""For each of ADF's names: the lookup that tests it, and how its values are read."""


def plain_text(node: Node) -> str:
    if "\0" in node.text():
        raise node.error("A value cannot hold a NUL character.")
    return node.text()


def answer_query(
    call: Call, rows: QuerySet[M], operands: Operands, shape: Callable[[M], JsonObject]
) -> HttpResponse:
    window = Window(*(call.body.get(f"lastUpdated{edge}").time() for edge in ("After", "Before")))
    if window.end < window.start:
        raise call.body.get("lastUpdatedBefore").error("The window ends before it starts.")
    is_updated = Q(ended_at__range=window)
    # A run that has not ended is being updated all the time.
    if window.start <= clock.now():
        is_updated |= Q(ended_at=None, started_at__lte=window.end)
    offset, as_of = _continuation(call.body.get("continuationToken"))
    rows = rows.filter(
        is_updated, _filter(call.body.get("filters"), operands), started_at__lte=parse_time(as_of)
    )
    page = list(
        rows.order_by(
            *_order(
                call.body.get("orderBy"),
                operands,
                "position" if rows.model is ActivityRun else "pk",
            )
        )[offset : offset + PAGE_SIZE + 1]
    )
    reply: JsonObject = {"value": [shape(row) for row in page[:PAGE_SIZE]]}
    if len(page) > PAGE_SIZE:
        reply["continuationToken"] = signing.dumps([offset + PAGE_SIZE, as_of], salt=__name__)
    return JsonResponse(reply)


def _filter(node: Node, operands: Operands) -> Q:
    if len(node.items()) > MOST_FILTERS:
        raise node.error(f"A query has at most {MOST_FILTERS} filters.")
    whole = Q()
    for each in node.items():
        lookup, read = operands[each.get("operand").choice(list(operands))]
        operator = each.get("operator").choice(("Equals", "NotEquals", "In", "NotIn"))
        values = each.get("values").items()
        if not 0 < len(values) <= MOST_VALUES:
            raise each.get("values").error(f"A filter has 1 to {MOST_VALUES} values.")
        matches = Q(*((lookup, read(value)) for value in values), _connector=Q.OR)
        # LatestOnly is a switch: false asks for every run, not for the earlier ones.
        if lookup != "is_latest" or any(map(read, values)):
            whole &= ~matches if operator.startswith("Not") else matches
    return whole


def _order(node: Node, operands: Operands, tie_breaker: str) -> list[str]:
    order = {}
    for each in node.items():
        field = operands[each.get("orderBy").choice(list(operands))][0].removesuffix("__iexact")
        order[field] = "-" if each.get("order").choice(("ASC", "DESC")) == "DESC" else ""
    order.setdefault("started_at", "")
    return [*(sign + field for field, sign in order.items()), tie_breaker]


def _continuation(node: Node) -> tuple[int, str]:
    """Runs that begin after the first page are left out, so that they do not shift the others."""
    if not node.value:
        return 0, format_time(clock.now())
    try:
        offset, as_of = signing.loads(node.text(), salt=__name__)
    except signing.BadSignature:
        raise node.error("This is not a token that was given out.") from None
    return offset, as_of
