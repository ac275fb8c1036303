"""What the pane beside the canvas shows of a debug run, and the colours that it gives the boxes."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from factories.definitions.errors import DefinitionError
from factories.definitions.json_text import dump_document
from factories.definitions.node import Json
from factories.environments.environment import LOCAL
from runner.engine.decide import Status
from runner.engine.plan import plan_of
from runner.engine.recording import rows_copied_in
from runner.environments import local_folders
from runner.errors import Failure
from runner.history import detail_of
from runner.history.card import Line
from runner.history.debugging import Pause, Viewpoint, pauses_of
from runner.history.scopes import NOT_BEGUN, Step
from runner.mocks.pins import pinned_in
from runner.models import ActivityRun, PipelineRun, Purpose
from studio.wording import counted, spoken_duration

MOST_CHARACTERS = 20_000
_WORDS = {"InProgress": "In progress", "TimedOut": "Timed out"}


@dataclass(frozen=True)
class Look:
    """Where the person is looking."""

    containers: list[str] = field(default_factory=list)
    chosen: str = ""
    iterations: dict[str, int] = field(default_factory=dict)
    """By a loop's name, where they have picked one."""

    def viewpoint(self, run: PipelineRun, pauses: list[Pause]) -> Viewpoint:
        paused = pauses[0].iterations if pauses else {}
        return Viewpoint(run, self.containers, paused | self.iterations)


def pane_of(run: PipelineRun, look: Look, alone: PipelineRun | None = None) -> dict[str, Any]:
    """The context of `authoring/canvas/debug_pane.html`. `alone` is a later run of one activity."""
    pauses = pauses_of(run)
    viewpoint = look.viewpoint(run, pauses)
    steps, held = dict(viewpoint.steps), _paused_steps(pauses)
    if alone and _stands_in(alone, viewpoint):
        inside = look.containers[_depth(look.containers, alone.only_activity) :]
        steps |= Viewpoint(alone, inside, look.iterations).steps
    step = steps.get(look.chosen)
    attempt = step.attempt if step else None
    pause = next((each for each in pauses if attempt and each.attempt.pk == attempt.pk), None)
    here = [each for each in pauses if each.attempt.scope in (s.key for s in viewpoint.scopes)]
    return {
        "detail": detail_of(run),
        "alone": alone and detail_of(alone),
        "is_live": not run.ended_at or bool(alone and not alone.ended_at),
        "states": json.dumps({name: _state(each, held) for name, each in steps.items()}),
        "pauses": [(each, json.dumps(each.iterations)) for each in pauses],
        "next_step": pause or next(iter(here or pauses), None),
        "viewpoint": viewpoint,
        "chosen": look.chosen,
        "step": step,
        "line": attempt and Line(attempt),
        "pause": pause,
        **(_keeping(run, attempt) if run.environment == LOCAL else {}),
        **(_inspection(viewpoint, look.chosen) if pause else {}),
    }


def _keeping(run: PipelineRun, chosen: ActivityRun | None) -> dict[str, Any]:
    pinned = []
    # The activities that such a fault fails tell of it.
    with suppress(DefinitionError, Failure):
        pinned = pinned_in(local_folders(run.factory), run.pipeline_name)
    return {
        "pinned": pinned,
        "can_be_pinned": chosen and chosen.name not in pinned and can_be_pinned(chosen),
        "can_be_a_test": run.factory.folder and run.status in (Status.SUCCEEDED, Status.FAILED),
    }


def can_be_pinned(attempt: ActivityRun) -> bool:
    """A control activity does more than give its output, and in a loop each output differs."""
    plan = plan_of(attempt.run)
    name, is_in_a_loop = attempt.name, False
    while name := plan.container_of.get(name, ""):
        is_in_a_loop |= any(map(plan.activities[name].node.is_a, ("ForEach", "Until")))
    gives_only_output = attempt.first_claimed_at or attempt.type_name.lower() == "executepipeline"
    return attempt.status == Status.SUCCEEDED and bool(gives_only_output) and not is_in_a_loop


def _depth(containers: list[str], name: str) -> int:
    return containers.index(name) if name in containers else len(containers)


def _stands_in(alone: PipelineRun, viewpoint: Viewpoint) -> bool:
    return (alone.recovery or {}).get("alone_in") in [each.key for each in viewpoint.scopes]


def _paused_steps(pauses: list[Pause]) -> set[UUID]:
    """The ids of the held attempts, and of the containers around them."""
    around = (scope.container for each in pauses for scope in each.trail)
    return {each.attempt.pk for each in pauses} | {each.attempt.pk for each in around if each}


def _state(step: Step, held: set[UUID]) -> tuple[str, str]:
    """For a box's colour, and the words under its name."""
    attempt, inner = step.attempt, step.container
    if attempt is None:
        return step.status, "" if step.status == NOT_BEGUN else step.status
    if attempt.pk in held:
        return "Paused", "Paused inside" if inner else "Paused"
    words = _WORDS.get(step.status, step.status)
    if attempt.mocked_by:
        return step.status, f"{words} · mocked"
    if inner and inner.loop.items_key and not attempt.ended_at:
        return step.status, f"{inner.ended_count:,} of {inner.loop.count:,} done"
    if (rows := rows_copied_in(attempt.summary)) is not None and not attempt.error:
        # A box has no room for both the word and a long number, and its colour says the word.
        return step.status, f"{words} · " * (rows < 1000) + counted(rows, "row")
    if attempt.ended_at and step.status != "Inactive":
        words += f" · {spoken_duration(attempt.duration)}"
    return step.status, words


def _inspection(viewpoint: Viewpoint, name: str) -> dict[str, Any]:
    values: list[tuple[str, Json]] = [("item()", each) for each in viewpoint.item]
    if variables := viewpoint.variables:
        values.append(("Variables", variables))
    if parameters := viewpoint.run.parameters:
        values.append(("Parameters", parameters))
    texts = [(title, dump_document(value, indent=2)) for title, value in values]
    return {
        "values": [(t, text[:MOST_CHARACTERS], len(text) > MOST_CHARACTERS) for t, text in texts],
        "before": [Line(each) for each in viewpoint.ended_before(name)],
    }


def unfinished_run(
    runs: QuerySet[PipelineRun], pipeline_name: str, person: str
) -> PipelineRun | None:
    """So that a paused run is found again, from any browser."""
    own = runs.filter(purpose=Purpose.DEBUG, invoked_by=person, parent=None, only_activity="")
    going = own.filter(pipeline_name=pipeline_name, status=Status.IN_PROGRESS)
    return going.order_by("-started_at").first()
