"""Which request comes after a page."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any
from urllib.parse import quote, unquote_plus

from runner.formats.json_paths import MISSING, JsonPath
from runner.formats.json_values import json_text
from runner.outbound.client import fetching
from runner.outbound.messages import HttpFailure, Reply, Request
from runner.outbound.urls import Url
from runner.stores.web.asking import Ask, merged
from runner.stores.web.paging_rules import End, Place, Range, Rules, Target
from runner.stores.web.site import Site, joined

_NOTHING: tuple[object, ...] = (MISSING, None, "")
_LINK = re.compile(r"""<([^>]*)>((?:[^,"]|"[^"]*")*)""")
_REL = re.compile(r""";\s*rel\s*=\s*(?:"([^"]*)"|([^;\s]*))""", re.IGNORECASE)


class Pager:
    """It raises HttpFailure for paging that could only repeat itself, or stop too soon."""

    def __init__(self, site: Site, ask: Ask, rules: Rules) -> None:
        self._site, self._ask, self._rules = site, ask, rules
        self._seen: set[bytes] = set()
        self._last_content = b""
        self._first_names: set[str] = set()
        self._first_filled: set[str] = set()
        self.number = 1
        self.headers: dict[str, str] = {}
        """Those of the request that say which page it is for."""
        self._first = self.request = site.request(ask)
        if rules.range:
            self._require_placeholder(rules.range.target)
            self.request = self._counted(rules.range, rules.range.start)
        self._note(self.request)

    def advance(self, reply: Reply, body: Any, content: bytes) -> bool:
        """Move to the next page, if any. `content` is a digest, or empty for no records."""
        rules = self._rules
        self._refuse_error_page(reply, body)
        if reply.status == 204 or any(self._is_met(end, reply, body) for end in rules.ends):
            return False
        if rules.range:
            self._refuse_repeat(rules.range, body, content)
            following = self._next_in_range(rules.range, content)
        elif rules.carried:
            following = self._next_from_reply(reply, body)
        else:
            link = _next_link(reply) if rules.follows_links else None
            following = self._linked(reply, link) if link else None
        if following is None:
            if self.number > 1 and not content and body == {}:
                self._warn(f"page {self.number:,} was blank, which ended the paging.")
            return False
        if self.number == rules.most_requests:
            self._warn(f"'MaxRequestNumber' ended the paging at page {self.number:,}.")
            return False
        self._note(following)
        self.request, self.number = following, self.number + 1
        return True

    def _refuse_error_page(self, reply: Reply, body: Any) -> None:
        """Some services tell of a fault, such as a quota, with status 200. It is no last page."""
        members = body if isinstance(body, dict) else {}
        if self.number == 1:
            self._first_names = set(members)
            self._first_filled = {name for name in members if members[name] is not None}
        told = [key for key in members if key.lower() in ("error", "errors") and members[key]]
        is_unlike_first = not self._first_names or any(
            members.get(name) is None for name in self._first_names
        )
        expected = (end for end in self._rules.ends if end.test not in ("empty", "nonexist"))
        is_fault = told and told[0] not in self._first_names and is_unlike_first
        if is_fault and not any(self._is_met(end, reply, body) for end in expected):
            raise HttpFailure(
                f"It holds '{told[0]}' in place of records. If that is how the pages end, "
                f'add the rule "EndCondition:$.{told[0]}": "Exist".'
            )

    def _note(self, request: Request) -> None:
        mark = hashlib.sha256(repr((request.url.whole, self.headers)).encode()).digest()
        if mark in self._seen:
            raise HttpFailure("It leads to a page that was read already, and so would never end.")
        self._seen.add(mark)

    def _require_placeholder(self, target: Target) -> None:
        texts = [joined(self._site.url, self._ask.relative_url), *self._ask.headers.values()]
        if target.is_placeholder and not any(target.name in text for text in texts):
            raise HttpFailure(f"A rule counts {target.name}, but no URL or header holds that.")

    def _refuse_repeat(self, span: Range, body: Any, content: bytes) -> None:
        """Pages past the last one may be alike, but then they list no records."""
        is_repeat, self._last_content = content == self._last_content, content
        if not (content and is_repeat):
            return
        if span.end is None and not self._rules.most_requests:
            problem = "the RANGE has no end"
        elif _lists_records(body) or self._is_one_record(body):
            problem = "its records would be copied twice"
        else:
            self._warn(
                "some pages were the same as the one before. They were taken for empty ones, but "
                "any row that they gave was copied each time."
            )
            return
        raise HttpFailure(
            f"It is the same as the page before, and {problem}. Check that the server heeds the "
            "rule, and that an EndCondition fits its last page."
        )

    def _is_one_record(self, body: Any) -> bool:
        """A page past the last one has an empty list, or lacks what the first one had."""
        if not isinstance(body, dict) or any(value == [] for _, value in _members(body, ())):
            return False
        return bool(self._first_filled) and None not in map(body.get, self._first_filled)

    def _next_in_range(self, span: Range, content: bytes) -> Request | None:
        value = span.start + self.number * span.step
        if span.end is not None:
            return self._counted(span, value) if value <= span.end else None
        return self._counted(span, value) if content else None

    def _counted(self, span: Range, value: int) -> Request:
        if not span.target.is_placeholder:
            return self._with(self._first, span.target, str(value))
        name = span.target.name
        request = self._site.request(self._ask, {name: str(value)})
        self.headers = {k: request.headers[k] for k, v in self._ask.headers.items() if name in v}
        return request

    def _next_from_reply(self, reply: Reply, body: Any) -> Request | None:
        request = self.request
        # A new URL comes first, so that the other rules add to it.
        for target, place in sorted(self._rules.carried, key=lambda rule: bool(rule[0].name)):
            value = self._look(place, reply, body)
            if value in _NOTHING or value is False:
                return None
            if isinstance(value, dict | list):
                raise HttpFailure(f"{place.written} must give one value, not an object or array.")
            if target.name:
                request = self._with(request, target, _text(value))
            else:
                request = self._linked(reply, _text(value))
        return request

    def _with(self, request: Request, target: Target, value: str) -> Request:
        if target.kind == "queryparameters":
            return replace(request, url=_with_parameter(request.url, target.name, value))
        self.headers = {**self.headers, target.name: value}
        return replace(request, headers=merged(request.headers, self.headers))

    def _linked(self, reply: Reply, link: str) -> Request:
        target = reply.link(link, "link to the next page")
        if target.origin == self._first.url.origin:
            return replace(self._first, url=target)
        if self._first.method != "GET":
            raise HttpFailure(f"It leads to {target.origin}, and a POST goes to no other origin.")
        return replace(fetching(self._first, target), headers={"Accept": "application/json"})

    def _is_met(self, end: End, reply: Reply, body: Any) -> bool:
        if end.test == "empty":
            return self._look(end.place, reply, body) in (*_NOTHING, [], {})
        if end.test == "nonexist":
            return self._look(end.place, reply, body) in (MISSING, None)
        value = end.place.find(reply, body)
        if end.test == "exist":
            return value not in (MISSING, None)
        constant = end.constant.lower() if isinstance(value, bool) else end.constant
        return value is not MISSING and _text(value) == constant

    def _look(self, place: Place, reply: Reply, body: Any) -> Any:
        """A result of one page lacks its link too, so only a likely slip is a fault."""
        value = place.find(reply, body)
        if value is MISSING and self.number == 1:
            said = f"The pagination rule's {place.written} matches nothing on the first page"
            if meant := _likely_meant(place, reply, body):
                raise HttpFailure(f"{said}, which has {meant}. Names in a path are case-sensitive.")
            self._warn(f"{said}, so only that page was read. If there are more, mend the rule.")
        return value

    def _warn(self, message: str) -> None:
        self._site.context.warn(f"Linked service '{self._site.context.name}': {message}")


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str) else json_text(value)


def _lists_records(body: Any) -> bool:
    """Whether its arrays hold objects. An empty array beside them may be the real list."""
    values = [body, *(value for _, value in _members(body, ()))]
    arrays = [each for each in values if isinstance(each, list)]
    return all(arrays) and any(isinstance(each[0], dict) for each in arrays)


def _next_link(reply: Reply) -> str | None:
    for url, parameters in _LINK.findall(reply.header("Link") or ""):
        relation = _REL.search(parameters)
        if relation and "next" in (relation[1] or relation[2] or "").lower().split():
            return str(url)
    return None


def _with_parameter(url: Url, name: str, value: str) -> Url:
    pairs = filter(None, url.target.partition("?")[2].split("&"))
    others = [pair for pair in pairs if unquote_plus(pair.partition("=")[0]) != name]
    query = "&".join([*others, f"{quote(name, safe='$[]')}={quote(value, safe='')}"])
    return replace(url, target=f"{url.path}?{query}")


def _likely_meant(place: Place, reply: Reply, body: Any) -> str | None:
    """A value under the same path but for case, or a way onward under a similar name."""
    if place.path:
        wanted = [str(step) for step in place.path.steps]
        found = [(str(JsonPath(steps)), steps, value) for steps, value in _members(body, ())]
    else:
        wanted = [place.header]
        found = [(f"the header {name}", (name,), value) for name, value in reply.headers.items()]
    for label, steps, value in found:
        if not value or value is True:
            continue
        ours, theirs = _letters(wanted[-1]), _letters(steps[-1])
        is_similar = ours in theirs or SequenceMatcher(None, ours, theirs).ratio() >= 0.8
        leads_on = isinstance(value, str) and re.search("next|continu", _letters(*steps))
        if _letters(*steps) == _letters(*wanted) or (is_similar and leads_on):
            return label
    return None


def _members(value: Any, above: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict) and len(above) < 4:
        for key, member in value.items():
            yield (*above, key), member
            yield from _members(member, (*above, key))


def _letters(*names: str) -> str:
    return re.sub(r"[\W_]", "", "".join(names)).casefold()
