"""An attempt's input and output: once as people may see it and, if that differs, once sealed."""

import json
import re
import threading
from collections.abc import Callable, Hashable
from typing import Any

from cachetools import TTLCache

from factories.definitions.errors import DefinitionError
from factories.definitions.masking import mask, secret_values
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.policies import RunPolicy
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import Activity
from factories.expressions import sources
from factories.sealing import seal, unseal
from runner.activities.base import Outcome
from runner.catalog import CATALOG
from runner.engine.secrecy import Secrets, texts_in
from runner.models import ActivityRun

BULKY = ("evaluated", "sealed_evaluated", "output", "sealed_output", "sealed_error")
"""Columns that can hold megabytes, and that most queries defer."""

_SECTION_NAMES = {
    name.lower(): name
    for name in ("typeProperties", "linkedServiceName", "userProperties", "connectVia")
}
_MAY_HOLD_A_SECRET = re.compile(
    r"securestring|sig=|code=|://|key=|authentication|headers|connectionstring", re.I
)
_SUMMARY_KEYS = (
    "rowsCopied",
    "rowsRead",
    "rowsSkipped",
    "dataRead",
    "filesWritten",
    "filesDeleted",
    "count",
    "pipelineRunId",
    "warnings",
)

_lock = threading.Lock()
# Most entries are of runs that have ended. One that is still wanted is read again once a minute.
_cache: TTLCache[Hashable, tuple[Any, int]] = TTLCache(
    64_000_000, ttl=60, getsizeof=lambda entry: entry[1] + 1000
)


def remembered(key: Hashable, load: Callable[[], tuple[Any, int]]) -> Any:
    """For what never changes. Else a loop would parse its whole list for each item in it.

    `load` gives the value and its size in characters.
    """
    with _lock:
        entry = _cache.get(key)
    if entry is None:
        entry = load()
        with _lock:
            if _cache.getsizeof(entry) <= _cache.maxsize:
                _cache[key] = entry
    return entry[0]


def policy_in(sections: JsonObject, activity: Activity) -> Node:
    return Node(sections.get("policy"), activity.node.get("policy").place)


def is_secure(sections: JsonObject, activity: Activity, side: str) -> bool:
    try:
        policy = RunPolicy(policy_in(sections, activity))
        return policy.secure_input if side == "input" else policy.secure_output
    except DefinitionError:
        return True


def record_input(
    attempt: ActivityRun, declared: Activity, bound: Activity, secrets: Secrets
) -> None:
    sections: JsonObject = {
        _SECTION_NAMES.get(key.lower(), key.lower()): value
        for key, value in sources.sections(bound).items()
    }
    if isinstance(settings := sections.get("typeProperties"), dict):
        sections["typeProperties"] = {
            k: v for k, v in settings.items() if k.lower() not in sources.INNER_LISTS
        }
    shown = sections
    if _MAY_HOLD_A_SECRET.search(json.dumps(sections)):
        whole = Resource(Kind.PIPELINE, bound.name, sections)
        shown = mask(whole, CATALOG).document
        secrets.add(secret_values(whole, CATALOG) if shown is not sections else ())
    hidden = is_secure(sections, bound, "input")
    if hidden:
        # What is written in the definition is no secret, and masking it would garble the run.
        secrets.add(set(texts_in(sections)).difference(texts_in(declared.node.value)))
    attempt.evaluated = {
        key: value if key == "policy" else secrets.shown(value, "SecureInput", is_secure=hidden)
        for key, value in shown.items()
    }
    attempt.sealed_evaluated = "" if attempt.evaluated == sections else seal(sections)


def real_input(attempt: ActivityRun) -> JsonObject:
    sections: JsonObject = (
        unseal(attempt.sealed_evaluated) if attempt.sealed_evaluated else attempt.evaluated
    )
    return sections


def evaluated_activity(attempt: ActivityRun, declared: Activity) -> Activity:
    """The activity as it was evaluated when the attempt began."""
    members = declared.node.as_dict()
    for name, value in real_input(attempt).items():
        members[str(declared.node.get(name).place.path[-1])] = value
    return Activity(declared.name, Node(members, declared.node.place))


def record_outcome(
    attempt: ActivityRun, outcome: Outcome, secrets: Secrets, *, secure: bool
) -> None:
    if secure:
        secrets.add(texts_in(outcome.output))
    attempt.error = outcome.error and {
        key: value if key in ("failureType", "target") else secrets.struck(value)
        for key, value in outcome.error.items()
    }
    attempt.sealed_error = "" if attempt.error == outcome.error else seal(outcome.error)
    attempt.output = secrets.shown(outcome.output, "SecureOutput", is_secure=secure)
    attempt.sealed_output = "" if attempt.output == outcome.output else seal(outcome.output)
    attempt.summary = summary_of(attempt.output)


def real_output(attempt: ActivityRun) -> Json:
    output: Json = unseal(attempt.sealed_output) if attempt.sealed_output else attempt.output
    return output


def real_error(attempt: ActivityRun) -> Json:
    is_sealed = attempt.error and attempt.sealed_error
    error: Json = unseal(attempt.sealed_error) if is_sealed else attempt.error
    return error


def rows_copied_in(summary: JsonObject) -> int | None:
    """A mock's output can hold anything, and a secure one is masked."""
    rows = summary.get("rowsCopied")
    return rows if type(rows) is int and 0 <= rows < 10**15 else None


def summary_of(output: JsonObject | None) -> JsonObject:
    """A Web activity's reply can hold anything under these names, so only small values count."""
    found = {key: output[key] for key in _SUMMARY_KEYS if output and key in output}
    if not isinstance(found.get("warnings", []), list):
        del found["warnings"]
    return {key: value for key, value in found.items() if len(str(value)) < 4000}
