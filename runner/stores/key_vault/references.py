"""`AzureKeyVaultSecret`, which stands in a definition for a secret that is kept in a vault."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from factories.definitions.node import Json, Node
from factories.definitions.resources import Kind, Reference


@dataclass(frozen=True)
class SecretReference:
    node: Node

    @classmethod
    def at(cls, node: Node) -> "SecretReference | None":
        return cls(node) if node.is_a("AzureKeyVaultSecret") else None

    @property
    def vault(self) -> Reference:
        store = self.node.get("store")
        if not store.present:
            raise store.error("'store' is missing. It must name a Key Vault linked service.")
        return Reference(Kind.LINKED_SERVICE, store)

    @property
    def name(self) -> str:
        return self.node.get("secretName").text()

    def check(self) -> None:
        """Raises DefinitionError if a part is missing."""
        self.vault.name_node.text()
        self.node.get("secretName").text()

    def path(self) -> tuple[str, str]:
        """The name and the version, which is empty for the latest. Both go into a URL."""
        name, version = self.node.get("secretName"), self.node.get("secretVersion")
        if not re.fullmatch(r"[0-9A-Za-z-]{1,127}", name.text()):
            raise name.error(
                f"A secret's name has only letters, digits and hyphens, unlike '{name.text()}'."
            )
        if version.present and not re.fullmatch(r"[0-9A-Za-z]*", version.text()):
            raise version.error("A secret's version has only letters and digits.")
        return name.text(), version.text() if version.present else ""


def replace_references(node: Node, replacement: Callable[[SecretReference], Json]) -> Json:
    if reference := SecretReference.at(node):
        return replacement(reference)
    if isinstance(node.value, dict):
        return {key: replace_references(each, replacement) for key, each in node.members().items()}
    if isinstance(node.value, list):
        return [replace_references(item, replacement) for item in node.items()]
    return node.value
