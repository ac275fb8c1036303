"""A debug run, written down as a test. It takes only what Monitor shows, so it holds no secret."""

import re
from collections import defaultdict
from itertools import count
from pathlib import Path

from django.db.models import Q

from factories.definitions.connection_strings import MASK
from factories.definitions.node import Json, JsonObject
from factories.definitions.times import format_time
from factories.definitions.yaml_text import write_yaml
from runner.engine.decide import Status
from runner.engine.plan import plan_of
from runner.engine.recording import BULKY
from runner.errors import Failure
from runner.mocks.sources import PINS_FILE
from runner.models import ActivityRun, PipelineRun
from runner.needs.calls import CALLERS
from runner.stores.local import workspace
from runner.testing.cases import TESTS_FOLDER
from runner.testing.run_checks import in_order

MOST_ACTIVITY_RUNS = 1000

_COUNTS = ("rowsCopied", "rowsSkipped", "filesWritten", "filesDeleted")
_HEADER = (
    "# Saved from a debug run. Tests start from the fixtures, not from what earlier runs wrote.\n"
    "# Add what matters under `expect`, such as `variables`, `sql` and `files`.\n"
)


def save_as_test(run: PipelineRun, factory_folder: Path) -> str:
    """Gives the path of the new file, within the factory. Raises Failure."""
    text = _HEADER + write_yaml(_case_of(run))
    folder = factory_folder / TESTS_FOLDER
    stem = re.sub(r"\W+", "-", run.pipeline_name).strip("-")[:60]
    with workspace.reporting("save the test"):
        workspace.refuse_links(folder, factory_folder)
        folder.mkdir(exist_ok=True)
        # Always with a number, so that no name is one that Windows reserves.
        file = next(f for n in count(1) if not (f := folder / f"{stem}-{n}.yaml").exists())
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    return f"{TESTS_FOLDER}/{file.name}"


def _case_of(run: PipelineRun) -> JsonObject:
    if run.status not in (Status.SUCCEEDED, Status.FAILED) or not run.attempts_begun:
        raise Failure("BadRequest", "Only a run that has succeeded or failed can be a test.")
    family = ActivityRun.objects.filter(Q(run=run) | Q(run__root_id=run.pk))
    attempts = family.select_related("run").defer(*BULKY)
    if len(found := list(attempts[: MOST_ACTIVITY_RUNS + 1])) > MOST_ACTIVITY_RUNS:
        raise Failure("BadRequest", f"A test takes at most {MOST_ACTIVITY_RUNS:,} activity runs.")
    by_activity = defaultdict[tuple[str, str], list[ActivityRun]](list)
    for each in in_order(found):
        by_activity[each.run.pipeline_name, each.name].append(each)
    case: JsonObject = {
        "pipeline": run.pipeline_name,
        "parameters": {name: v for name, v in run.parameters.items() if MASK not in str(v)},
        "now": format_time(run.started_at.replace(microsecond=0)),
        "mocks": [_mock(each) for each in by_activity.values() if _needs_a_mock(each[0])],
        "expect": {
            "status": str(run.status),
            "activities": {
                name: _expected(
                    [a for a in by_activity[run.pipeline_name, name] if not a.was_retried]
                )
                for name in plan_of(run).activities
            },
        },
    }
    return {key: value for key, value in case.items() if value}


def _needs_a_mock(attempt: ActivityRun) -> bool:
    """Those of `local/mocks.yaml` serve the test too."""
    if attempt.mocked_by:
        return PINS_FILE in attempt.mocked_by
    return attempt.type_name.casefold() in CALLERS and attempt.first_claimed_at is not None


def _mock(attempts: list[ActivityRun]) -> JsonObject:
    answers: list[JsonObject] = [{"output": each.output or {}} for each in attempts]
    for answer, each in zip(answers, attempts, strict=True):
        if each.error:
            answer["error"] = {"code": each.error["errorCode"], "message": each.error["message"]}
    whose: JsonObject = {"pipeline": attempts[0].run.pipeline_name, "activity": attempts[0].name}
    return whose | (answers[0] if len(answers) == 1 else {"answers": list(answers)})


def _expected(runs: list[ActivityRun]) -> Json:
    def one(run: ActivityRun) -> Json:
        counts = {key: run.summary[key] for key in _COUNTS if key in run.summary}
        return {"output": counts} if counts and run.status == Status.SUCCEEDED else run.status

    if not runs:
        return Status.SKIPPED.value
    each = list(map(one, runs))
    if len(each) > 1 and all(expected == Status.SUCCEEDED for expected in each):
        return {"runs": len(each)}
    return each if len(each) > 1 else each[0]
