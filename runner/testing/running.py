"""Running one test, from fresh stand-ins to its verdict."""

import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from django.apps import apps

from factories import clock
from factories.calendars.windows import Window
from factories.database import writing
from factories.definitions.errors import DefinitionError, did_you_mean
from factories.definitions.node import Json
from factories.definitions.resources import Definitions, Kind, Resource
from factories.environments.environment import LOCAL
from factories.models import Version
from factories.versions import definitions_of
from runner.engine.decide import Status
from runner.engine.runs import start_pipeline
from runner.environments import connector_for, working_in
from runner.errors import Failure
from runner.mocks.sources import first_trying
from runner.models import ActivityRun, Purpose
from runner.reach import errors_in_reach
from runner.scheduling.slice_jobs import NoSlices, SliceJob, WrongRange, overall_status
from runner.scheduling.triggers.rehearsal import Occasion, start_as_triggered
from runner.testing.cases import Case, Found
from runner.testing.run_checks import Ending, activities_of, check_run
from runner.testing.simulation import Simulation
from runner.testing.store_checks import check_stores


@dataclass
class Result:
    file: str
    name: str
    faults: list[str] = field(default_factory=list)
    seconds: float = 0
    reached: set[tuple[str, str]] = field(default_factory=set)
    """Each pipeline and activity that ran, or was mocked."""

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def message(self) -> str:
        return "\n".join(self.faults)


def run_test(version: Version, found: Found) -> Result:
    """It empties the database of runs, so that must be a scratch one."""
    result, began = Result(found.file, found.name), time.perf_counter()
    if isinstance(case := found.case, DefinitionError):
        result.faults = [str(case)]
        return result
    simulation = Simulation(case.now or clock.now())
    with (
        tempfile.TemporaryDirectory(prefix="headrace-test-", ignore_cleanup_errors=True) as folder,
        working_in(Path(folder, "work")),
        first_trying(case.mocks),
        simulation.in_force(),
    ):
        definitions = definitions_of(version.pk)
        connector = connector_for(version.factory, LOCAL, definitions)
        try:
            _check_mocks(case, definitions)
            pipeline = _pipeline_of(case, definitions)
            case.given.apply(connector)
            run = _run_slices if definitions.adf_version == 1 else _run_pipeline
            ending = run(version, pipeline, case, simulation)
            result.faults += check_run(case.expect, ending, pipeline, definitions)
            result.faults += check_stores(case.expect, connector)
        except (DefinitionError, Failure) as error:
            result.faults.append(str(error))
        result.faults = list(map(connector.without_secrets, result.faults))
    attempts = ActivityRun.objects.exclude(run__purpose=Purpose.CHECK)
    result.reached = set(attempts.values_list("run__pipeline_name", "name").distinct())
    with writing():
        for model in apps.get_app_config("runner").get_models():
            model._default_manager.all().delete()
    result.seconds = time.perf_counter() - began
    return result


def unreached(definitions: Definitions, results: list[Result]) -> dict[str, list[str]]:
    reached = set[tuple[str, str]]().union(*(each.reached for each in results))
    missed = {
        each.name: [a.name for a in activities_of(each) if (each.name, a.name) not in reached]
        for each in definitions.of_kind(Kind.PIPELINE)
    }
    return {pipeline: names for pipeline, names in missed.items() if names}


def _pipeline_of(case: Case, definitions: Definitions) -> Resource:
    if pipeline := definitions.find(Kind.PIPELINE, case.pipeline):
        return pipeline
    raise case.node.get("pipeline").error(definitions.explain_absence(Kind.PIPELINE, case.pipeline))


def _check_mocks(case: Case, definitions: Definitions) -> None:
    """A misspelt name would let the real activity run, and the test pass for the wrong reason."""
    if not case.mocks:
        return
    every = [
        (each.name, a) for each in definitions.of_kind(Kind.PIPELINE) for a in activities_of(each)
    ]
    names = [activity.name for _, activity in every]
    for mock in case.mocks:
        if mock.activity and not any(map(mock.is_for_name, names)):
            advice = did_you_mean(mock.activity, names)
            raise mock.node.error(f"No activity is named '{mock.activity}'.{advice}")
        if not any(mock.may_answer(*each) for each in every):
            raise mock.node.error("No activity fits this mock. Check its 'pipeline' and 'type'.")


def _parameters_of(case: Case, pipeline: Resource) -> dict[str, Json]:
    """A bare 1.10 is a number, which a String would take as '1.1'."""
    declared = pipeline.properties.get("parameters")
    for name, given in case.parameters.members().items():
        is_text = declared.get(name).is_a("String") or declared.get(name).is_a("SecureString")
        if is_text and isinstance(given.value, float | bool):
            raise given.error(
                f"'{name}' is a String. Put its value in quotes, to keep its spelling."
            )
    return case.parameters.as_dict()


def _run_pipeline(version: Version, pipeline: Resource, case: Case, engine: Simulation) -> Ending:
    if case.start or case.end or case.expect.slices.present:
        raise case.node.error("'from', 'to' and 'slices' are for version 1.")
    parameters = _parameters_of(case, pipeline)
    _require_sound(version, pipeline)
    if chosen := case.trigger:
        occasion = Occasion(chosen.name, chosen.at, chosen.file, chosen.event.value)
        run = start_as_triggered(version, pipeline.name, occasion, LOCAL, parameters)
    else:
        run = start_pipeline(
            version,
            pipeline.name,
            environment=LOCAL,
            purpose=Purpose.MANUAL,
            invoked_by="headrace test",
            parameters=parameters,
        )
    engine.settle(case.timeout)
    run.refresh_from_db()
    return Ending(run.status, run.message, run)


def _run_slices(version: Version, pipeline: Resource, case: Case, engine: Simulation) -> Ending:
    expect = case.expect
    if case.trigger or any(e.present for e in (case.parameters, expect.variables, expect.returns)):
        raise case.node.error("Version 1 has no parameters, triggers, variables or return value.")
    if bool(case.start) != bool(case.end):
        raise case.node.error("'from' and 'to' come as a pair.")
    _require_sound(version, pipeline)
    window = Window(case.start, case.end) if case.start and case.end else None
    job = SliceJob(version, LOCAL, pipeline, window)
    try:
        job.begin()
    except WrongRange as error:
        raise case.node.error(error.naming("'from' and 'to'")) from None
    except NoSlices as error:
        raise case.node.error(str(error)) from None
    engine.settle(case.timeout, job.schedule)
    slices = job.outcomes()
    reason = next((each.reason for each in slices if each.state != "Ready"), "")
    return Ending(overall_status(slices), reason, slices=slices)


def _require_sound(version: Version, pipeline: Resource) -> None:
    """Else a test that expects a failure would pass on a pipeline that cannot even begin."""
    if errors := errors_in_reach(version.pk, pipeline.name):
        raise Failure(Status.FAILED, errors)
