"""The readiness report. It connects to nothing, builds no stand-in and writes nothing."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.parameters import unfilled
from factories.definitions.resources import Definitions, Kind, Resource
from factories.environments.environment import Environment
from factories.validation.findings import Finding
from factories.validation.report import Report
from runner.errors import Failure
from runner.mocks.mock import Mock
from runner.mocks.sources import MOCKS_FILE, mocks_for
from runner.needs.calls import outputs_read
from runner.needs.credentials import credentials_of
from runner.needs.fixtures import Fixtures, State
from runner.needs.lacking import Lacking
from runner.needs.need import Conversion, Credential, Need
from runner.needs.places import Places
from runner.needs.unknowns import Unknowns
from runner.needs.walking import Walk
from runner.stores.base import LocalFolders
from runner.stores.key_vault.stand_in import SECRETS_FILE, LocalSecrets

CULTURE_ADVICE = (
    "Text such as 03/04/2024 or 1,234 will fail. State a 'format' or 'culture' in the mapping, or "
    "the factory's culture."
)


@dataclass(frozen=True)
class Item:
    """A need as people see it, with `<name>` for each part that only a run can tell."""

    kind: str
    name: str
    path: str
    """From the factory's folder."""
    state: State
    activity: str
    note: str
    need: Need


@dataclass(frozen=True)
class PipelineNeeds:
    name: str
    runnable: bool
    unsupported: list[str]
    has_errors: bool
    obstacles: list[str]
    parameters: list[str]
    """Those that have no default."""
    items: list[Item]
    credentials: list[Credential]
    conversions: list[Conversion]

    @cached_property
    def lacking(self) -> list[Item]:
        return [each for each in self.items if each.state != "present"]

    @property
    def is_ready(self) -> bool:
        """For local mode, where a mock can answer for what is unsupported."""
        return not (self.has_errors or self.obstacles or self.lacking)


@dataclass(frozen=True)
class Readiness:
    pipelines: list[PipelineNeeds]
    findings: list[Finding]
    """On the files in `local/`. The resource of each is its path from the factory's folder."""

    @property
    def ready(self) -> int:
        return sum(each.is_ready for each in self.pipelines)


def assess(
    definitions: Definitions,
    catalog: Catalog,
    report: Report,
    local: LocalFolders,
    environment: Environment,
    culture: str,
) -> Readiness:
    """`report` is Validate's, on the same definitions."""
    mocks, findings = _read_local_files(local)
    unknowns, fixtures = Unknowns(definitions.adf_version), Fixtures(local, catalog)
    # A variable may hold a secret, so only its name is used.
    gaps = {name: unknowns.gap(name) for name in environment.variable_names}
    places = Places(definitions, catalog, local, replace(environment, variables=gaps), unknowns)
    walk = Walk(places, Lacking(definitions, report), mocks)
    walked = [
        walk.pipeline(definitions.require(Kind.PIPELINE, each.name), {})
        for each in report.pipelines
    ]
    items: dict[tuple[str, str, str], Item] = {}

    def item(need: Need) -> Item:
        if need.key not in items:
            need = replace(need, columns=walk.shapes.get(need.key, need.columns))
            state, path = fixtures.look_for(need)
            note = unknowns.shown(need.reason)
            if need.kind == "mock":
                read = outputs_read(definitions.require(Kind.PIPELINE, need.stand_in), need.name)
                note += f" The pipeline reads its {', '.join(read)}." if read else ""
                if mock := walk.mocked.get(need.key):
                    is_blank = not (mock.output or mock.error or mock.answers)
                    state = "stub" if read and is_blank else "present"
            items[need.key] = Item(
                need.kind,
                unknowns.shown(need.name),
                f"{local.fixtures.name}/{unknowns.shown(path)}",
                state,
                need.used_by,
                note.strip(),
                need,
            )
        known = items[need.key]
        return known if known.activity == need.used_by else replace(known, activity=need.used_by)

    pipelines = [
        PipelineNeeds(
            verdict.name,
            verdict.runnable,
            verdict.unsupported,
            verdict.has_errors,
            list(demands.obstacles),
            _without_defaults(definitions.require(Kind.PIPELINE, verdict.name)),
            list(map(item, demands.needs.values())),
            [
                credential
                for service in sorted(verdict.linked_services, key=lambda each: each.key)
                for credential in credentials_of(service)
            ],
            [] if culture else list(demands.conversions),
        )
        for verdict, demands in zip(report.pipelines, walked, strict=True)
    ]
    return Readiness(pipelines, findings)


def _without_defaults(pipeline: Resource) -> list[str]:
    with suppress(DefinitionError):
        return unfilled(pipeline.properties.get("parameters"), {})
    return []


def _read_local_files(local: LocalFolders) -> tuple[list[Mock], list[Finding]]:
    mocks, findings = [], []
    try:
        mocks = mocks_for(local, with_pins=False)
    except DefinitionError as error:
        findings.append(Finding("error", error.place, error.message))
    except Failure as failure:
        findings.append(
            Finding("error", Place(f"{local.fixtures.name}/{MOCKS_FILE}"), failure.message)
        )
    try:
        LocalSecrets(local, may_write=False).of_vault([])
    except Failure as failure:
        findings.append(
            Finding("error", Place(f"{local.fixtures.name}/{SECRETS_FILE}"), failure.message)
        )
    return mocks, findings
