"""Ready-made pipelines. Each asks for what it needs, so that none holds a made-up name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from factories.definitions.node import JsonObject
from factories.definitions.resources import Definitions, Kind
from studio.wizard import recipes
from studio.wizard.blueprint import (
    Blueprint,
    Unanswered,
    services_holding,
)
from studio.wizard.recipes import Said

_FOLDER = "With its container first, if the store has them, such as exports/daily."


@dataclass(frozen=True)
class Need:
    key: str
    label: str
    help: str = ""
    holds: str = ""
    """If set, the answer is a linked service that holds this."""
    is_optional: bool = False


@dataclass(frozen=True)
class Template:
    key: str
    title: str
    icon: str
    help: str
    needs: tuple[Need, ...]
    draw: Callable[[Blueprint, Said], list[JsonObject]]

    def offered(self, definitions: Definitions) -> list[tuple[Need, list[str]]]:
        return [
            (need, [each.name for each in services_holding(definitions, need.holds or "none")])
            for need in self.needs
        ]

    def fill(self, blueprint: Blueprint, form: Mapping[str, str]) -> None:
        texts, services = {}, {}
        for need, names in self.offered(blueprint.definitions):
            text = texts[need.key] = form.get(need.key, "").strip()
            if need.holds and text in names:
                services[need.key] = blueprint.definitions.require(Kind.LINKED_SERVICE, text)
            elif need.holds or not (text or need.is_optional):
                raise Unanswered(f"{need.label} is missing.")
        activities = self.draw(blueprint, Said(texts, services))
        name = self.title.title().replace(" ", "")
        # Two runs at once would each copy what the other has not finished.
        blueprint.add_pipeline(name, activities, description=self.help, concurrency=1)


TEMPLATES = {
    each.key: each
    for each in (
        Template(
            "incremental-load",
            "Incremental load",
            "history",
            "Copies the rows that are newer than any in the sink, by a column that only grows.",
            (
                Need("source", "Source database", holds="tables"),
                Need("source_table", "Source table", "Such as sales.orders."),
                Need("sink", "Sink database", holds="tables"),
                Need("sink_table", "Sink table", "It must be there, with the same columns."),
                Need(
                    "column",
                    "Growing column",
                    "An id or a time of creation. A row that arrives later with a value no "
                    "greater than the newest is not copied.",
                ),
            ),
            recipes.incremental_load,
        ),
        Template(
            "many-tables",
            "Many tables",
            "table",
            "Copies each table in a list to a Parquet file of its name, several at a time.",
            (
                Need("source", "Source database", holds="tables"),
                Need("tables", "Tables", "With commas between. They become a parameter."),
                Need("sink", "Sink storage", holds="files"),
                Need("folder", "Folder", _FOLDER),
            ),
            recipes.many_tables,
        ),
        Template(
            "move-files",
            "Move files",
            "folder",
            "Moves files to another folder. Each is deleted once its copy is whole, and "
            "replaces any of its name there.",
            (
                Need("source", "Source storage", holds="files"),
                Need("from", "From folder", _FOLDER),
                Need("pattern", "File names", "Such as *.csv. If empty, all.", is_optional=True),
                Need("sink", "Sink storage", holds="files"),
                Need("to", "To folder", _FOLDER),
            ),
            recipes.move_files,
        ),
        Template(
            "rest-to-table",
            "REST to table",
            "world",
            "Adds the items of a web service to a table, and follows its Link header page by page.",
            (
                Need("source", "REST service", holds="rest"),
                Need("url", "Relative URL", "What follows the service's URL.", is_optional=True),
                Need("sink", "Sink database", holds="tables"),
                Need("table", "Table", "It is made if it is not there."),
            ),
            recipes.rest_to_table,
        ),
    )
}
