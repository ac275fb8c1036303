"""A factory on its way in or out, with all that travels beside its resources."""

import copy
from dataclasses import dataclass, field

from factories.catalog import Catalog
from factories.definitions.connection_strings import MASK
from factories.definitions.editing import put
from factories.definitions.errors import Place
from factories.definitions.folder import FactoryFolder
from factories.definitions.masking import mask
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Resource

NETWORKS = "managedVirtualNetwork"
ENDPOINTS = "managedPrivateEndpoint"


@dataclass(frozen=True)
class Source:
    folder: FactoryFolder
    side_files: dict[str, JsonObject] = field(default_factory=dict)
    """ADF's files that are no resources here, by their paths in the git layout."""
    placeholders: set[str] = field(default_factory=set)
    """The keys of linked services that a gallery template asks for and does not hold."""
    secure_texts: dict[str, str] = field(default_factory=dict)
    """Those that hold a secure parameter's value, each with how it reads without."""
    name: str = ""
    """The factory's, if the source says."""
    is_template: bool = False

    @property
    def faults(self) -> list[str]:
        return [
            f"{file.path}: {file.error.message}"
            + (f" (at {file.error.place.json_path})" if file.error.place.path else "")
            for file in self.folder.broken
        ]

    def resources(self, catalog: Catalog) -> list[Resource]:
        """Without the `stray_secrets`."""
        found = []
        for resource in self.folder.definitions:
            if strays := self._strays(resource, catalog):
                resource = Resource(resource.kind, resource.name, copy.deepcopy(resource.document))
            for node in strays:
                put(resource.document, node, self.secure_texts[str(node.value)])
            found.append(resource)
        return found

    def stray_secrets(self, catalog: Catalog) -> list[Place]:
        """Where a secure parameter's value landed, and nothing would know to hide it later."""
        return [n.place for each in self.folder.definitions for n in self._strays(each, catalog)]

    def _strays(self, resource: Resource, catalog: Catalog) -> list[Node]:
        if not self.secure_texts:
            return []
        pairs = zip(resource.root.walk(), mask(resource, catalog).root.walk(), strict=True)
        return [
            node
            for node, shown in pairs
            if isinstance(node.value, str)
            and node.value in self.secure_texts
            and not self._is_safe(node, str(shown.value))
        ]

    def _is_safe(self, node: Node, shown: str) -> bool:
        hidden = self.secure_texts[str(node.value)]
        if hidden == MASK:
            # ADF makes each connection string a secure parameter, and masking knows its parts.
            return shown == MASK or "connectionstring" in str(node.place.path[-2:]).lower()
        # Masking must hide no less: what it shows between its masks is in the clear anyway.
        return all(part in hidden for part in shown.split(MASK))
