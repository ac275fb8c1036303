"""How a type is declared: ADF's names for it, its fields, defaults, secrets and help.

Each type is declared once, in the module that implements it. Validation, masking, the editor's
templates and the reference all derive from that. A declaration imports no driver.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from factories.definitions.errors import Unsupported, did_you_mean
from factories.definitions.fields import Settings
from factories.definitions.node import JsonObject
from factories.definitions.resources import AdfVersion, Definitions
from factories.definitions.views import Activity, Dataset, LinkedService, Trigger, Typed
from factories.validation.findings import Finding

S = TypeVar("S", bound=Settings)
D = TypeVar("D", bound="Declaration[Any]")


@dataclass(frozen=True, kw_only=True)
class Declaration(Generic[S]):
    describes: ClassVar[type[Typed]]

    names: tuple[str, ...]
    """The values of `type` that mean this, in either version."""
    label: str
    help: str
    settings: type[S]
    """The view of `typeProperties`."""
    templates: Mapping[AdfVersion, JsonObject] = field(default_factory=dict)
    """A starting point for each version that has the type: `type`, `typeProperties` and so on."""

    def read(self, typed: Typed) -> S:
        """The settings of an evaluated definition, checked for faults and refused keys."""
        return self.settings(typed.type_properties).verified()

    def inspect(
        self, typed: Any, definitions: Definitions, catalog: "Catalog"
    ) -> Iterator[Finding]:
        """Findings that the fields alone cannot give. It connects to nothing.

        `typed` is not evaluated. A DefinitionError raised here becomes a finding.
        """
        return iter(())


ROLES: dict[type[Typed], str] = {
    LinkedService: "linked service",
    Dataset: "dataset",
    Activity: "activity",
    Trigger: "trigger",
}


Entry = Declaration[Any] | Callable[[], Iterable[Declaration[Any]]]
"""A function imports uncommon types. It is called only when one may be wanted, to save start-up."""


def _by_name(
    declarations: Iterable[Declaration[Any]],
) -> dict[tuple[type[Typed], str], Declaration[Any]]:
    return {(each.describes, name.casefold()): each for each in declarations for name in each.names}


class Catalog:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries = list(entries)
        self.common = [each for each in self._entries if isinstance(each, Declaration)]
        self._common_by_name = _by_name(self.common)

    @cached_property
    def _all(self) -> list[Declaration[Any]]:
        groups = ([each] if isinstance(each, Declaration) else each() for each in self._entries)
        return [declaration for group in groups for declaration in group]

    @cached_property
    def _all_by_name(self) -> dict[tuple[type[Typed], str], Declaration[Any]]:
        return _by_name(self._all)

    def describing(self, role: type[Typed]) -> list[Declaration[Any]]:
        return [each for each in self._all if each.describes is role]

    def find(self, typed: Typed) -> Declaration[Any] | None:
        key = (type(typed), typed.type_name.casefold())
        return self._common_by_name.get(key) or self._all_by_name.get(key)

    def require(self, typed: Typed, expected: type[D]) -> D:
        """The declaration of `typed`'s type. Raises Unsupported, naming it, if there is none."""
        declaration = self.find(typed)
        if not isinstance(declaration, expected):
            known = [name for each in self.describing(type(typed)) for name in each.names]
            raise Unsupported(
                typed.node.get("type").place,
                f"the {ROLES[type(typed)]} type '{typed.type_name}'",
                "" if declaration else did_you_mean(typed.type_name, known).strip(),
            )
        return declaration
