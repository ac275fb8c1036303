"""Running a query's common forms on a stand-in's documents."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from runner.formats.json_paths import MISSING
from runner.formats.json_values import Document, Moment
from runner.stores.documents.queries import Condition, NotUnderstood, Path, Select
from runner.stores.documents.values import EPOCH, instant, is_number, is_text

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_DATED = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:.*)?")


@dataclass(frozen=True)
class Semantics:
    """Where the services differ."""

    absent: str = "null"
    """A missing key is `null`, makes a comparison `false`, or makes it `undefined`."""
    ignores_case: bool = False
    dates_are_text: bool = False
    """Whether a date is written as plain text in a query, and still compared as a date."""

    def run(self, select: Select, documents: Iterable[Document]) -> Iterator[Document]:
        found = documents
        if where := select.where:
            found = (each for each in found if self._holds(where, each))
        for path, descends in reversed(select.order):
            found = self._sorted(list(found), path, descends)
        stop = None if select.limit is None else select.skip + select.limit
        for document in islice(found, select.skip, stop):
            yield self._projected(select, document) if select.columns else document

    def find(self, document: Document, path: Path) -> Any:
        value: Any = document
        for step in path:
            if not isinstance(value, dict):
                return MISSING
            if self.ignores_case and step not in value:
                step = next((key for key in value if key.casefold() == step.casefold()), step)
            value = value.get(step, MISSING)
        return value

    def _projected(self, select: Select, document: Document) -> Document:
        row = {}
        for path, alias in select.columns:
            name = alias or ".".join(path)
            if self.ignores_case and not alias:
                name = next((key for key in document if key.casefold() == name.casefold()), name)
            if (value := self.find(document, path)) is not MISSING:
                row[name] = value
            elif self.absent != "undefined":
                row[name] = None
        return row

    def _sorted(self, documents: list[Document], path: Path, descends: bool) -> list[Document]:
        def key(document: Document) -> tuple[int, Any]:
            value = self.find(document, path)
            if value is MISSING or value is None:
                return (int(value is None or self.absent == "null"), 0)
            kind, comparable = self._comparable(value, self.absent == "null" and _is_dated(value))
            kinds.add(kind)
            if len(kinds) > 1 or kind == "nested":
                raise NotUnderstood(f"an order by '{'.'.join(path)}', whose types differ or nest")
            return (2, comparable)

        kinds: set[str] = set()
        return sorted(documents, key=key, reverse=descends)

    def _holds(self, condition: Condition, document: Document) -> bool | None:
        sign, *operands = condition
        if sign in COMPARISONS:
            return self._compare(sign, self.find(document, operands[0]), *operands)
        results = [self._holds(each, document) for each in operands]
        if sign == "not":
            return None if results[0] is None else not results[0]
        decisive = bool(sign == "or")
        return decisive if decisive in results else None if None in results else not decisive

    def _compare(self, sign: str, value: Any, path: Path, literal: Any) -> bool | None:
        if value is MISSING and self.absent != "null":
            return None if self.absent == "undefined" else False
        if value is MISSING or value is None or literal is None:
            if sign not in ("=", "!="):
                return None if self.absent == "undefined" else False
            return ((value is MISSING or value is None) and literal is None) == (sign == "=")
        as_dates = isinstance(literal, Moment) or (
            self.dates_are_text and _is_dated(literal) and _is_dated(value)
        )
        (kind, ours), (wanted, theirs) = (self._comparable(v, as_dates) for v in (value, literal))
        if kind != wanted:
            raise NotUnderstood(f"a comparison of '{'.'.join(path)}', a {kind}, with a {wanted}")
        return COMPARISONS[sign](ours, theirs)

    def _comparable(self, value: Any, as_date: bool) -> tuple[str, Any]:
        if as_date and _is_dated(value):
            return "date", _seconds(value)
        if is_text(value):
            return "text", value.casefold() if self.ignores_case else value
        if is_number(value):
            number = Decimal(str(value))
            if number.is_nan():
                raise NotUnderstood("a comparison with NaN")
            return "number", number
        return ("boolean" if isinstance(value, bool) else "nested"), value


def _is_dated(value: Any) -> bool:
    return is_text(value) and bool(_DATED.fullmatch(value))


def _seconds(text: str) -> Decimal:
    """With every digit of the fraction, since a datetime keeps only six."""
    fraction = re.search(r"\.\d+", text)
    try:
        whole = instant(text).replace(microsecond=0) - EPOCH
    except ValueError:
        raise NotUnderstood(f"the date '{text}'") from None
    return int(whole.total_seconds()) + Decimal(fraction[0] if fraction else 0)
