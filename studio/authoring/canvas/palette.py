"""The activities that can be added, and what a new one holds."""

import copy
from dataclasses import dataclass
from typing import Any

from factories.catalog import Catalog, Declaration
from factories.definitions.node import JsonObject
from factories.definitions.resources import AdfVersion
from factories.definitions.views import Activity
from studio.authoring.forms.parts import op

_MOVE, _GENERAL, _CONTROL = "Move and transform", "General", "Iteration and conditionals"
_COMPUTE = "Databricks and HDInsight"
_LOOKS = {
    "Copy": (_MOVE, "copy"),
    "ExecuteDataFlow": (_MOVE, "sitemap"),
    "Lookup": (_GENERAL, "search"),
    "GetMetadata": (_GENERAL, "file-info"),
    "Delete": (_GENERAL, "trash"),
    "Validation": (_GENERAL, "list-check"),
    "Script": (_GENERAL, "file-code"),
    "SqlServerStoredProcedure": (_GENERAL, "database"),
    "ExecutePipeline": (_GENERAL, "route"),
    "SetVariable": (_GENERAL, "variable"),
    "AppendVariable": (_GENERAL, "playlist-add"),
    "Wait": (_GENERAL, "hourglass"),
    "Fail": (_GENERAL, "circle-x"),
    "WebActivity": (_GENERAL, "world"),
    "WebHook": (_GENERAL, "webhook"),
    "AzureFunctionActivity": (_GENERAL, "math-function"),
    "Custom": (_GENERAL, "terminal-2"),
    "DatabricksNotebook": (_COMPUTE, "file-code"),
    "DatabricksSparkPython": (_COMPUTE, "terminal-2"),
    "DatabricksSparkJar": (_COMPUTE, "puzzle"),
    "HDInsightHive": (_COMPUTE, "database"),
    "HDInsightSpark": (_COMPUTE, "terminal-2"),
    "ForEach": (_CONTROL, "repeat"),
    "IfCondition": (_CONTROL, "git-branch"),
    "Switch": (_CONTROL, "arrows-split"),
    "Until": (_CONTROL, "refresh"),
    "Filter": (_CONTROL, "filter"),
}
_OTHER = (_GENERAL, "puzzle")

# A template is a whole example. What it names or would run is for the person to choose.
_EXAMPLES = (
    *("dataset", "dataflow", "pipeline", "variableName", "url", "functionName", "command"),
    *("storedProcedureName", "storedProcedureParameters"),
    *("notebookPath", "pythonFile", "mainClassName", "scriptPath", "rootPath", "entryFilePath"),
)


@dataclass(frozen=True)
class Entry:
    declaration: Declaration[Any]
    icon: str

    @property
    def op(self) -> str:
        return op("add-activity", type=self.declaration.names[0])


def icon_of(declaration: Declaration[Any] | None) -> str:
    return _LOOKS.get(declaration.names[0] if declaration else "", _OTHER)[1]


def addable(catalog: Catalog, adf_version: AdfVersion) -> dict[str, Declaration[Any]]:
    declarations = catalog.describing(Activity)
    return {each.names[0]: each for each in declarations if adf_version in each.templates}


def palette(catalog: Catalog, adf_version: AdfVersion) -> list[tuple[str, list[Entry]]]:
    groups: dict[str, list[Entry]] = {_MOVE: [], _CONTROL: [], _GENERAL: [], _COMPUTE: []}
    for name, declaration in addable(catalog, adf_version).items():
        group, icon = _LOOKS.get(name, _OTHER)
        groups[group].append(Entry(declaration, icon))
    return [(group, entries) for group, entries in groups.items() if entries]


def new_activity(declaration: Declaration[Any], adf_version: AdfVersion, name: str) -> JsonObject:
    template: dict[str, Any] = copy.deepcopy(declaration.templates[adf_version])
    settings = {
        key: {"type": value["type"]} if key in ("source", "sink") else value
        for key, value in template.get("typeProperties", {}).items()
        if key not in _EXAMPLES
    }
    needs: JsonObject = {"dependsOn": []} if adf_version == 2 else {}
    return {"name": name, "type": template["type"], **needs, "typeProperties": settings}
