"""One control for one value. Whatever shape the value has, some control can show and change it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from factories.definitions.connection_strings import MASK, split_pairs
from factories.definitions.errors import DefinitionError
from factories.definitions.masking import mask
from factories.definitions.node import Json, Node
from factories.definitions.resources import Definitions, Kind, Reference, Resource
from factories.definitions.secret_places import SECRET_KEY
from factories.expressions.binding import is_dynamic
from studio.authoring.document import OpenDocument
from studio.authoring.forms.looks import label_for
from studio.authoring.forms.parts import Part, group, op
from studio.authoring.operations.values import ESCAPES, NO_CHARACTER

_NOT_FOR_PEOPLE = ("defaultendpointsprotocol", "endpointsuffix")


def spelled_out(characters: str) -> str:
    for spelling, character in ESCAPES.items():
        characters = characters.replace(character, spelling)
    return "".join(
        each if each.isprintable() or ord(each) > 0xFFFF else f"\\u{ord(each):04x}"
        for each in characters
    )


@dataclass(frozen=True)
class Controls:
    document: OpenDocument
    definitions: Definitions
    traits: frozenset[str] = field(default_factory=frozenset)
    """What is true of the thing in hand, such as `table` or `v1`. It decides which keys apply."""
    takes_expressions: bool = False

    def having(self, traits: Iterable[str] = (), **changes: Any) -> "Controls":
        return replace(self, traits=self.traits | set(traits), **changes)

    def _part(self, template: str, node: Node, label: str, help: str, **data: Any) -> Part:
        data["is_dynamic_able"] = self.takes_expressions
        return Part(template, node.place.path, label, help, data=data)

    def special(self, node: Node, label: str, help: str = "", shape: type = str) -> Part | None:
        """For an expression, or a value that the usual control could not show."""
        if self.document.adf_version == 2 and self.takes_expressions and is_dynamic(node, 2):
            text = node.get("value").value if isinstance(node.value, dict) else node.value
            clear = op("remove", node.place.path, tidies=True)
            return self._part("expression", node, label, help, value=text, clear=clear)
        usual = (dict | list) if shape is str else None
        is_odd = isinstance(node.value, usual) if usual else not isinstance(node.value, shape)
        return self.json(node, label, help) if node.present and is_odd else None

    def text(
        self, node: Node, label: str, help: str = "", reading: str = "text", **data: Any
    ) -> Part:
        value = "" if node.value is None else node.value
        shown = value if isinstance(value, str) else json.dumps(value)
        if reading == "characters" and node.present:
            shown = spelled_out(shown) or NO_CHARACTER
        change = data.pop("op", None) or op(
            "set", node.place.path, as_=reading, keeps=data.get("keeps")
        )
        template = "code" if data.get("is_code") or "\n" in shown else "text"
        return self.special(node, label, help) or self._part(
            template, node, label, help, value=shown, op=change, **data
        )

    def words(self, node: Node, label: str, help: str = "", reading: str = "words") -> Part:
        if part := self.special(node, label, help, list):
            return part
        values = [each.value for each in node.items()]
        if any(isinstance(each, dict | list) or "," in str(each) for each in values):
            return self.json(node, label, help)
        listed = Node(", ".join(map(str, values)), node.place)
        part = self.having(takes_expressions=False).text(listed, label, help, reading)
        part.data |= {
            "placeholder": "With commas between",
            "is_dynamic_able": self.takes_expressions,
        }
        return part

    def json(self, node: Node, label: str, help: str = "") -> Part:
        shown = json.dumps(node.value, indent=2, ensure_ascii=False) if node.present else ""
        change = op("set", node.place.path, as_="json")
        return self._part(
            "code", node, label, help, value=shown, op=change, placeholder="JSON", waits=True
        )

    def flag(self, node: Node, label: str, help: str = "", default: bool | None = False) -> Part:
        spelled = str(node.value).lower()
        if default is None or (node.present and spelled not in ("true", "false")):
            shown = (
                node
                if node.value is None or isinstance(node.value, dict | list)
                else Node(spelled, node.place)
            )
            return self.special(node, label, help) or self.choice(
                shown, label, help, {"true": "Yes", "false": "No"}, reading="loose"
            )
        is_on = spelled == "true" if node.present else default
        return self._part("flag", node, label, help, is_on=is_on, op=op("set", node.place.path))

    def choice(
        self,
        node: Node,
        label: str,
        help: str,
        choices: Iterable[str] | dict[str, str],
        blank: str | None = "Default",
        reading: str = "text",
        **data: Any,
    ) -> Part:
        labels = choices if isinstance(choices, dict) else {each: each for each in choices}
        stated = "" if node.value is None else str(node.value)
        chosen = next((each for each in labels if each.casefold() == stated.casefold()), stated)
        options = {**({"": blank or "Choose…"} if blank or not chosen else {}), **labels}
        options.setdefault(chosen, data.pop("unknown", "{}").format(chosen))
        change = data.pop("op", None) or op("set", node.place.path, as_=reading)
        return self.special(node, label, help) or self._part(
            "choice",
            node,
            label,
            help,
            options=list(options.items()),
            chosen=chosen,
            op=change,
            **data,
        )

    def checks(self, node: Node, label: str, help: str, choices: Iterable[str]) -> Part:
        if part := self.special(node, label, help, list):
            return part
        ticked = {str(each.value).lower() for each in node.items()}
        if ticked - {each.lower() for each in choices}:
            return self.json(node, label, help)
        boxes = [(c, c.lower() in ticked, op("toggle", node.place.path, item=c)) for c in choices]
        return self._part("checks", node, label, help, boxes=boxes)

    def secret(self, node: Node, label: str, help: str = "", *, wraps: bool = True) -> Part:
        """With `wraps`, a new one is written as a SecureString."""
        if node.is_a("AzureKeyVaultSecret"):
            return self._from_vault(node, label)
        inner = node.get("value") if node.is_a("SecureString") else node
        if part := self.special(node if is_dynamic(node, 2) else inner, label, help):
            return part
        is_bare = self.document.adf_version == 1 or not wraps or inner is not node
        return self._part(
            "secret",
            node,
            label,
            help,
            is_set=bool(inner.value),
            op=op("set", inner.place.path, as_="text" if is_bare else "secret"),
            clear=op("remove", node.place.path),
            vault=self._to_vault(node),
        )

    def connection_string(self, node: Node, label: str, help: str) -> Part:
        """Its parts, each in a control of its own, and a place to paste a whole one."""
        if node.is_a("AzureKeyVaultSecret"):
            return self._from_vault(node, label)
        inner = node.get("value") if node.is_a("SecureString") else node
        if part := self.special(inner, label, help):
            return part
        pasted = op("set", inner.place.path, as_="text")
        whole = self._part(
            "secret",
            node,
            label,
            help,
            op=pasted,
            vault=self._to_vault(node),
            placeholder="Paste one to replace the parts above"
            if inner.value
            else "Key=value;Key=value",
        )
        parts = []
        with suppress(ValueError):
            for pair in split_pairs(str(inner.value or "")):
                change = op("set-pair", inner.place.path, key=pair.key)
                name = label_for(pair.name) if " " not in pair.name else pair.name.capitalize()
                data = {"op": change, "value": pair.value, "is_set": bool(pair.value)}
                is_secret = SECRET_KEY.search(pair.key) or pair.value == MASK
                if pair.key not in _NOT_FOR_PEOPLE:
                    parts.append(
                        Part(
                            "secret" if is_secret else "text",
                            inner.place.path,
                            name.replace(" id", " ID"),
                            data=data,
                            takes_findings=False,
                        )
                    )
        return group("", [*parts, whole])

    def _to_vault(self, node: Node) -> str:
        if self.document.adf_version == 1 or not self._vaults:
            return ""
        store: Json = {"referenceName": self._vaults[0].name, "type": "LinkedServiceReference"}
        reference: Json = {"type": "AzureKeyVaultSecret", "store": store, "secretName": ""}
        return op("set", node.place.path, value=reference)

    @cached_property
    def _vaults(self) -> list[Resource]:
        services = self.definitions.of_kind(Kind.LINKED_SERVICE)
        return [each for each in services if each.type_name.casefold() == "azurekeyvault"]

    def _from_vault(self, node: Node, label: str) -> Part:
        parts = [
            self.reference(node.get("store"), Kind.LINKED_SERVICE, "Key Vault", among=self._vaults),
            self.text(node.get("secretName"), "Secret name", keeps=True),
        ]
        return Part(
            "item",
            node.place.path,
            f"{label}, from Key Vault",
            parts=parts,
            data={"remove": op("remove", node.place.path)},
        )

    def reference(
        self,
        node: Node,
        kind: Kind,
        label: str,
        help: str = "",
        *,
        among: list[Resource] | None = None,
        values: Node | None = None,
        is_optional: bool = False,
    ) -> Part:
        """A list to choose from, and under it the parameters of what is chosen."""
        name_node = Reference(kind, node).name_node
        other = (
            self.definitions.find(kind, name_node.value)
            if isinstance(name_node.value, str)
            else None
        )
        offered = self.definitions.of_kind(kind) if among is None else among
        part = self.having(takes_expressions=False).choice(
            name_node,
            label,
            help,
            [each.name for each in offered],
            blank="None" if is_optional else None,
            op=op("refer", node.place.path, kind=kind),
            unknown="{}" if other else "{} (not found)",
            opens=other if other and other.document is not self.document.content else None,
        )
        part.path = node.place.path if part.template == "choice" else part.path
        with suppress(DefinitionError):
            if self.document.adf_version == 2 and isinstance(node.value, dict):
                part.parts = self._passed(
                    other, node.get("parameters") if values is None else values
                )
        return part

    def _passed(self, other: Resource | None, values: Node) -> list[Part]:
        shown = other and mask(other, self.document.catalog)
        declared = shown.properties.get("parameters").members() if shown else {}
        known = {name.casefold() for name in declared}
        names = [*declared, *(name for name in values.members() if name.casefold() not in known)]
        dynamic = self.having(takes_expressions=True)
        return [dynamic.typed(values.get(name), name, declared.get(name)) for name in names]

    def typed(self, node: Node, label: str, declaration: Node | None) -> Part:
        """A value for a declared parameter or variable."""
        type_name = str(declaration.get("type").value).lower() if declaration else "string"
        if type_name == "securestring":
            return self.secret(node, label, wraps=node.place.path[-1] != "defaultValue")
        if type_name in ("array", "object"):
            return self.special(node, label, shape=dict) or self.json(node, label)
        default = declaration.get("defaultValue").value if declaration else None
        reading = "text" if type_name == "string" else "loose"
        return self.text(
            node, label, reading=reading, placeholder="" if default is None else str(default)
        )
