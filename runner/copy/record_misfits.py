"""Keys of a copy that belong to another kind of store than its dataset is in."""

from collections.abc import Iterator

from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.node import Node
from runner.copy.datasets.base import Files, Table
from runner.copy.datasets.records import CollectionSettings, Documents

_OWN = {
    key
    for each in CollectionSettings.__subclasses__()
    for key in (*(each.source_keys or ()), *(each.sink_keys or ()))
} - {"query", "writeBehavior"}


def has_effect(key: Node) -> bool:
    """ADF's studio writes many keys with the value that they have anyway."""
    idle = ("", "false", "none", "insert")
    return bool(key.value) and str(key.value).strip().lower() not in idle


def record_misfits(
    side: Node, data: Files | Table, others: tuple[str, ...], *, is_sink: bool
) -> Iterator[DefinitionError]:
    """`others` are the keys of SQL and of web requests."""
    role = "sink" if is_sink else "source"
    heeded: tuple[str, ...] | None = ()
    if isinstance(data, Documents):
        heeded = data.settings.sink_keys if is_sink else data.settings.source_keys
        if heeded is None:
            yield Unsupported(side.place, f"a {role} of the type '{data.dataset.type_name}'")
            return
        if "query" in heeded:
            heeded = (*heeded, "sqlReaderQuery")
    elif str(side.get("writeBehavior").value).casefold() in ("merge", "upload"):
        yield side.get("writeBehavior").error("Merge and Upload are for a search index.")
    for name in sorted(
        {*_OWN, *(others if isinstance(data, Documents) else ())} - set(heeded or ())
    ):
        node = side.get(name)
        # Only a run sees which store a RelationalTable is in.
        if has_effect(node) and not _may_be_salesforce(data, name):
            yield node.error(f"'{name}' does not apply: the {role} is {data.dataset.type_name}.")


def _may_be_salesforce(data: Files | Table, key: str) -> bool:
    is_open = data.dataset.node.is_a("RelationalTable") and not isinstance(data, Documents)
    return is_open and key == "readBehavior"
