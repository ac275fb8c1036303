"""Changes as a person reads them: masked, and worked out only for those that a page shows."""

from dataclasses import dataclass
from functools import cached_property

from django.core.paginator import Paginator
from django.http import HttpRequest

from factories.changes import Change
from factories.definitions.differences import Stretches, masked_stretches, secrets_differ
from factories.definitions.resources import Resource
from runner.catalog import CATALOG

CHANGES_ON_A_PAGE = 30
_FEW = 4


@dataclass(frozen=True)
class Comparison:
    key: str
    before: Resource | None
    after: Resource | None
    change: Change | None = None
    is_open: bool = True

    @cached_property
    def stretches(self) -> Stretches:
        return masked_stretches(self.before, self.after, CATALOG)

    @property
    def has_new_secret(self) -> bool:
        """A difference in a secret that is masked alike on both sides shows in no line."""
        is_hidden = not self.stretches and self.before != self.after
        return is_hidden or secrets_differ(self.before, self.after, CATALOG)


def compared(changes: list[Change]) -> list[Comparison]:
    """A whole new or deleted document is folded away, and so is each of many changes."""
    return [
        Comparison(
            each.resource.key,
            each.before,
            each.after,
            each,
            len(changes) == 1 or (len(changes) <= _FEW and bool(each.before and each.after)),
        )
        for each in changes
    ]


def page_of(request: HttpRequest, changes: list[Change]) -> dict[str, object]:
    """The context of `authoring/changes.html`."""
    page = Paginator(changes, CHANGES_ON_A_PAGE).get_page(request.GET.get("page"))
    return {"page": page, "comparisons": compared(list(page))}
