"""The keys of a REST source and of a REST sink."""

from datetime import timedelta

from factories.definitions.fields import Field, Settings, choice, integer, timespan
from factories.definitions.node import Node
from runner.stores.web.asking import HEADERS, TIMEOUT, RequestKeys
from runner.stores.web.paging_rules import read_rules


class PagedRequestKeys(RequestKeys):
    """Older files have these on the dataset."""

    paging = Field("paginationRules", "How to find the next page.", "any", read_rules).optional()


class RestSourceKeys(PagedRequestKeys):
    interval = timespan("requestInterval", "The pause before each further page.").default(
        timedelta(seconds=1)
    )


def _milliseconds(node: Node) -> timedelta:
    if ":" in str(node.value):
        return node.timespan()
    if not 0 <= node.integer() <= 60_000:
        raise node.error("'requestInterval' must be from 0 to 60,000 milliseconds.")
    return timedelta(milliseconds=node.integer())


class RestSinkKeys(Settings):
    method = choice("requestMethod", "How a batch is sent.", "POST", "PUT", "PATCH").default("POST")
    headers = HEADERS
    timeout = TIMEOUT
    interval = Field(
        "requestInterval", "The milliseconds between batches: 10.", "integer", _milliseconds
    ).default(timedelta(milliseconds=10))
    http_compression = choice("httpCompressionType", "For each batch.", "none", "gzip").default(
        "none"
    )


def batch_size(sink: Node) -> int:
    return integer("writeBatchSize", "", least=1).default(10_000).read(sink)
