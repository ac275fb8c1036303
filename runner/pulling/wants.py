"""What the pipelines read and write, and which linked service has each thing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from factories.definitions.resources import Kind, Reference, Resource
from factories.environments.environment import LOCAL, Environment
from factories.expressions.context import Context
from factories.validation.report import validate
from runner.needs.lacking import Lacking
from runner.needs.need import Need
from runner.needs.places import Places, StandIn
from runner.needs.unknowns import Unknowns, has_gap
from runner.needs.walking import Walk
from runner.stores.base import LocalFolders
from runner.stores.opening import Connector


@dataclass(frozen=True)
class Origin:
    reference: Reference
    stand_in: StandIn


class _NotingPlaces(Places):
    @cached_property
    def origins(self) -> dict[str, dict[str, Origin]]:
        return {}

    def stand_in(self, reference: Reference, context: Context) -> StandIn:
        found = super().stand_in(reference, context)
        if not has_gap(reference.node.value):
            known = self.origins.setdefault(found.path.casefold(), {})
            known[str(reference.node.value)] = Origin(reference, found)
        return found


class Wants:
    """With the real environment's global parameters, and local mode's stand-ins."""

    def __init__(self, real: Connector, local: LocalFolders, only: Resource | None) -> None:
        definitions, catalog = real.definitions, real.catalog
        self.unknowns = Unknowns(definitions.adf_version)
        # A variable may hold a secret, and what is found here is printed.
        gaps = {name: self.unknowns.gap(name) for name in real.environment.variable_names}
        shared = {"global_parameters": real.environment.node.get("global_parameters").value}
        environment = Environment(LOCAL, shared, gaps)
        self._places = _NotingPlaces(definitions, catalog, local, environment, self.unknowns)
        walk = Walk(self._places, Lacking(definitions, validate(definitions, catalog)), [])
        self.needs: dict[tuple[str, str, str], Need] = {}
        for pipeline in [only] if only else definitions.of_kind(Kind.PIPELINE):
            self.needs = walk.pipeline(pipeline, {}).needs | self.needs

    def origins_of(self, need: Need) -> list[Origin]:
        """Several linked services may share one stand-in."""
        return list(self._places.origins.get(need.stand_in.casefold(), {}).values())

    def databases(self) -> Iterator[tuple[Origin, Need]]:
        """Each with a need that stands for all its tables."""
        for known in self._places.origins.values():
            for origin in (each for each in known.values() if each.stand_in.dialect):
                yield origin, Need("table", origin.stand_in.path, "")
