"""Runs a data flow on real stores, with the engine's part played by a recorder."""

import json
import re

from factories.definitions.parameters import resource_scope
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Activity, Dataset
from factories.expressions.binding import Scope, bind
from runner.activities.data_flow import EXECUTE_DATA_FLOW
from runner.catalog import CATALOG
from runner.dataflows.inspection import analyse, preview
from runner.outbound.permissions import Permissions
from runner.rows.canonical import json_rows
from runner.stores.base import LocalFolders
from tests.runner.copy.harness import Recorder
from tests.support.documents import lake, resource, service

CSV = "format: 'delimited', container: 'c', columnNamesAsHeader: true"


def source(name, columns="", more=""):
    """It reads `c/NAME.csv`."""
    options = [f"output({columns})" * bool(columns), CSV, f"fileName: '{name}.csv'", more]
    return f"source({', '.join(filter(None, options))}) ~> {name}\n"


def flow(script, name="Flow", kind="MappingDataFlow", ends=None):
    """An end that names a table or a query is on `Db`, and any other on `Lake`."""
    listed = []
    for text, step in re.findall(r"(?s)\b(?:source|sink)\((.*?)~> *(\w+)", script):
        on = "Db" if re.search("tableName|query:", text) else "Lake"
        own = {"linkedService": {"referenceName": on, "type": "LinkedServiceReference"}}
        listed.append({"name": step, **(ends or {}).get(step, own)})
    settings = {"sources": listed, "scriptLines": script.split("\n")}
    return resource(Kind.DATA_FLOW, name, {"type": kind, "typeProperties": settings})


class _Context(Recorder):
    def datasets(self, reference):
        own = self._definitions.follow(reference)
        return [bind(Dataset.of(own), resource_scope(own, reference, Scope(2)))]


class Lab:
    """A stand-in lake and a stand-in database, unless a test puts a real one in `resources`."""

    def __init__(self, root):
        self.local = LocalFolders.under(root)
        self.lake = self.local.work / "storage/lake/c"
        self.lake.mkdir(parents=True)
        database = service("Db", "AzureSqlDatabase", connectionString="Server=s;Database=db")
        self.resources = [lake(), database]

    def put(self, **files):
        for name, content in files.items():
            self.write(f"{name}.csv", content)

    def write(self, path, content):
        (self.lake / path).parent.mkdir(parents=True, exist_ok=True)
        (self.lake / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def files(self, folder):
        found = sorted(each for each in (self.lake / folder).rglob("*") if each.is_file())
        return {e.relative_to(self.lake / folder).as_posix(): e.read_text("utf-8") for e in found}

    def _context(self, *more, unsettled=None, on_event=None):
        self.context = _Context(
            Definitions(2, [*self.resources, *more]),
            window=None,
            culture=None,
            unsettled=unsettled,
            local=self.local,
            permissions=Permissions(),
            on_event=on_event or (lambda event, context: None),
        )
        return self.context

    def open(self, name):
        connector = self._context().connector
        return connector.open(connector.definitions.require(Kind.LINKED_SERVICE, name))

    def sql(self, text, on="Db"):
        with self.open(on) as store:
            rows = store.execute(text)
            return [tuple(each.values()) for each in json_rows(rows)] if rows else None

    def attempt(self, script, *, given=None, unsettled=None, on_event=None, **settings):
        own = script if isinstance(script, Resource) else flow(script)
        reference = {"referenceName": own.name, "type": "DataFlowReference", **(given or {})}
        holder = resource(
            Kind.PIPELINE, "P", {"typeProperties": {"dataflow": reference, **settings}}
        )
        context = self._context(own, unsettled=unsettled, on_event=on_event)
        return EXECUTE_DATA_FLOW.run(Activity("Run", holder.properties), context)

    def run(self, script, **rest):
        outcome = self.attempt(script, **rest)
        assert outcome.error is None, outcome.error["message"]
        return outcome.output["runStatus"]

    def fail(self, script, **rest):
        return self.attempt(script, **rest).error["message"]

    def preview(self, script, step="x", **rest):
        return preview(flow(script), step, self._context().connector, **rest)

    def rows(self, script, step="x"):
        """The step's rows, which must be the same in a run as in a preview."""
        shown = self.preview(script, step)
        assert [each for each in self.problems(script) if "No step declares" not in each] == []
        self.run(
            f"{script}\n{step} sink(format: 'json', container: 'c', folderPath: 'rows', "
            "truncate: true, skipDuplicateMapOutputs: true) ~> written"
        )
        [text] = self.files("rows").values()
        assert len([json.loads(line) for line in text.splitlines()]) == len(shown.rows)
        return [tuple(row) for row in shown.rows]

    def analyse(self, script):
        return analyse(flow(script), Definitions(2, self.resources), CATALOG)

    def problems(self, script):
        return [each.finding.message for each in self.analyse(script).problems]

    @property
    def warnings(self):
        return " ".join(self.context.connector.warnings)
