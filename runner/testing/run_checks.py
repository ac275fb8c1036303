"""Comparing a finished run with what its test expects."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from factories.definitions.errors import DefinitionError, did_you_mean
from factories.definitions.node import Json
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Activity, Pipeline
from factories.expressions.values import find_key
from runner.copy.messages import plain_message
from runner.engine.decide import Status
from runner.engine.recording import BULKY, real_error, real_input, real_output
from runner.engine.secrecy import Secrets
from runner.engine.state import RunState
from runner.mocks.subsets import Mask, differences
from runner.models import ActivityRun, PipelineRun, Purpose
from runner.scheduling.timeline import SliceState
from runner.testing.cases import Expectations, ExpectedActivity

MOST_FAULTS_OF_AN_ACTIVITY = 5


@dataclass(frozen=True)
class Ending:
    status: str
    message: str
    run: PipelineRun | None = None
    slices: list[SliceState] = field(default_factory=list)


def check_run(
    expect: Expectations, ending: Ending, pipeline: Resource, definitions: Definitions
) -> list[str]:
    """It compares the real values, and shows them with their secrets masked."""
    secrets = Secrets("")
    for sealed in PipelineRun.objects.exclude(sealed_secrets="").values_list("sealed_secrets"):
        secrets.add(Secrets(*sealed).values)
    faults = list(_check_ending(expect, ending, secrets.struck))
    for name, expected in expect.activities.items():
        found = _check_activity(name, expected, pipeline, definitions, secrets.struck)
        faults += [f"'{name}' {fault}" for fault in islice(found, MOST_FAULTS_OF_AN_ACTIVITY)]
    return [secrets.struck(each) for each in faults]


def _check_ending(expect: Expectations, ending: Ending, mask: Mask) -> Iterator[str]:
    message = plain_message(ending.message)
    if ending.status != expect.wanted_status:
        yield f"status: expected {expect.wanted_status}, found {ending.status}. {message}".rstrip()
    elif expect.error and expect.error not in ending.message:
        yield f"error: expected the words '{expect.error}' in: {message}"
    if expect.slices.present:
        counts = dict.fromkeys(("Ready", "Failed", "Waiting", "Skipped"), 0)
        counts |= Counter(each.state for each in ending.slices)
        yield from differences(expect.slices.value, counts, "slices")
    if not ending.run:
        return
    if expect.variables.present:
        state = RunState(ending.run)
        variables = {name: state.variable(name) for name in state.plan.initial_variables}
        yield from differences(expect.variables.value, variables, "variables", mask)
    if expect.returns.present:
        yield from differences(expect.returns.value, ending.run.return_value or {}, "returns", mask)


def _check_activity(
    name: str,
    expected: ExpectedActivity | list[ExpectedActivity],
    pipeline: Resource,
    definitions: Definitions,
    mask: Mask,
) -> Iterator[str]:
    place = _locate(pipeline, name)
    owner, _, inner = name.partition("/")
    if not place and (child := definitions.find(Kind.PIPELINE, owner)):
        place = _locate(child, inner)
    if not place:
        advice = (
            did_you_mean(name, _names(pipeline)) or " For a child's, write 'Pipeline/Activity'."
        )
        yield f"is no activity of '{pipeline.name}'.{advice}"
        return
    rows = ActivityRun.objects.filter(run__pipeline_name=place[0], name=place[1])
    attempts = in_order(rows.exclude(run__purpose=Purpose.CHECK).select_related("run"))
    runs = [each for each in attempts if not each.was_retried]
    if isinstance(expected, list):
        if len(expected) != len(runs):
            yield f"runs: expected {len(expected)}, found {len(runs)}"
            return
        pairs = list(zip(expected, runs, strict=True))
    else:
        yield from _check_counts(expected, len(runs), len(attempts))
        pairs = [(expected, each) for each in runs]
    for number, (wanted, attempt) in enumerate(pairs, 1):
        which = f"run {number} " if len(pairs) > 1 else ""
        yield from (which + fault for fault in _check_attempt(wanted, attempt, mask))


def in_order(attempts: Iterable[ActivityRun]) -> list[ActivityRun]:
    """By slice, then by their place in each container and caller around them."""

    @cache
    def place_of_outer(key: str) -> tuple[float, ...]:
        return place(ActivityRun.objects.select_related("run").defer(*BULKY).get(pk=key))

    def place(attempt: ActivityRun) -> tuple[float, ...]:
        container, _, index = attempt.scope.partition("/")
        if around := container or attempt.run.parent_attempt_id:
            outer = place_of_outer(str(around))
        else:
            outer = (attempt.run.window_start.timestamp() if attempt.run.window_start else 0,)
        return (*outer, int(index or 0), attempt.position)

    return sorted(attempts, key=place)


def _check_counts(expected: ExpectedActivity, runs: int, attempts: int) -> Iterator[str]:
    if expected.runs not in (None, runs):
        yield f"runs: expected {expected.runs}, found {runs}"
    if expected.attempts not in (None, attempts):
        yield f"attempts: expected {expected.attempts}, found {attempts}"
    may_be_skipped = expected.status == Status.SKIPPED or 0 in (expected.runs, expected.attempts)
    if not runs and not may_be_skipped:
        yield f"status: expected {expected.wanted_status}, but it did not run"


def _check_attempt(expected: ExpectedActivity, attempt: ActivityRun, mask: Mask) -> Iterator[str]:
    error = real_error(attempt)
    cause = f"{error['errorCode']}: {error['message']}" if isinstance(error, dict) else ""
    if attempt.status != expected.wanted_status:
        found = f"{attempt.status}. {plain_message(cause)}".rstrip()
        yield f"status: expected {expected.wanted_status}, found {found}"
        return
    if expected.error and expected.error not in cause:
        yield f"error: expected the words '{expected.error}' in: {cause}"
    if expected.input.present:
        yield from differences(expected.input.value, _input_of(attempt), "input", mask)
    if expected.output.present:
        yield from differences(expected.output.value, real_output(attempt), "output", mask)


def _input_of(attempt: ActivityRun) -> Json:
    """As Monitor shows it, with the datasets and their parameters too."""
    sections = real_input(attempt)
    settings = sections.get("typeProperties")
    return sections | (settings if isinstance(settings, dict) else {})


def _locate(pipeline: Resource, name: str) -> tuple[str, str] | None:
    key = find_key(dict.fromkeys(_names(pipeline)), name)
    return (pipeline.name, key) if key else None


def _names(pipeline: Resource) -> list[str]:
    return [each.name for each in activities_of(pipeline)]


def activities_of(pipeline: Resource) -> list[Activity]:
    """At any depth. One that cannot be read has none."""
    with suppress(DefinitionError):
        return Pipeline.of(pipeline).all_activities
    return []
