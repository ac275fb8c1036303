"""A data flow's sources and sinks, as far as they are known before it runs."""

from contextlib import suppress
from dataclasses import dataclass, replace

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Activity, Dataset
from factories.expressions.context import Context
from runner.copy.datasets.base import Files, join_path
from runner.dataflows.arguments import given_terms
from runner.dataflows.ends.locating import dataset_of, is_delta
from runner.dataflows.ends.values import column_for
from runner.dataflows.inspection import analyse
from runner.dataflows.streams import Stream
from runner.dataflows.syntax import Term
from runner.dataflows.work import Work
from runner.needs.need import Need
from runner.needs.places import Places
from runner.needs.unknowns import GAP
from runner.rows.columns import Column


@dataclass(frozen=True)
class End:
    dataset: Dataset
    is_sink: bool
    is_optional: bool
    is_query: bool
    is_delta: bool
    columns: tuple[Column, ...]
    scripts: list[str]
    wildcards: list[str]
    file_names: list[str]

    def among(self, named: Need, files: Files, root: str) -> list[Need]:
        """`named` is what the dataset alone names, and `root` is the stand-in's own folder."""
        folder = join_path(root, files.path())
        if self.is_delta:
            reason = "It is a Delta table."
            return [replace(named, kind="folder", name=folder, dataset=None, reason=reason)]
        if self.is_sink:
            paths = [join_path(folder, each) for each in self.file_names or ["part-*"]]
        else:
            paths = [join_path(root, files.container, each) for each in self.wildcards]
        found = [
            replace(named, kind="file", name=p, is_pattern=bool({"*", "?"} & set(p))) for p in paths
        ]
        return found or [named]


def ends_of(activity: Activity, places: Places, context: Context) -> list[End]:
    given, ends = activity.type_properties.get("dataflow"), []
    terms: dict[str, Term] = {}
    for name, node in given.get("parameters").members().items():
        # What only a run can tell is taken for a piece of text.
        value = f"'{node.value}'" if GAP.fullmatch(str(node.value)) else node.value
        with suppress(DefinitionError):
            terms |= given_terms(Node({name: value}, node.place))

    def visit(work: Work, stream: Stream) -> None:
        with suppress(DefinitionError):
            query = work.text("query") if work.text("format") != "table" else ""
            simple = [each for each in stream.fields if not each.value.type.parts]
            end = End(
                dataset_of(work, given, lambda reference: places.dataset(reference, context)),
                is_sink=work.step.operation == "sink",
                is_optional=work.flag("ignoreNoFilesFound"),
                is_query=bool(query),
                is_delta=is_delta(work),
                columns=tuple(column_for(each.name, each.value.type) for each in simple),
                scripts=[query] if query else work.texts("preSQLs") + work.texts("postSQLs"),
                wildcards=work.texts("wildcardPaths"),
                file_names=work.texts("partitionFileNames"),
            )
            ends.append(end)

    flow = places.definitions.follow(Reference(Kind.DATA_FLOW, given))
    analyse(flow, places.definitions, places.catalog, terms, visit)
    return ends
