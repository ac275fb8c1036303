"""Runs a copy on real stores, with the engine's part played by a recorder."""

from datetime import UTC, datetime

from factories.calendars.windows import Window
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Dataset, Pipeline
from runner.activities.base import WorkContext
from runner.activities.copy import COPY
from runner.catalog import CATALOG
from runner.copy.messages import plain_message
from runner.outbound.permissions import Permissions
from runner.stores.base import FileAccess
from runner.stores.opening import Connector


def hour(number):
    return Window(*(datetime(2024, 1, 1, at, tzinfo=UTC) for at in (number, number + 1)))


def _dataset(kind, service, properties, structure=None):
    listed = [{"name": each} if isinstance(each, str) else each for each in structure or []]
    return {
        "type": kind,
        "linkedServiceName": service,
        "typeProperties": properties,
        "structure": listed,
    }


def _location(path):
    folder, _, name = path.rpartition("/")
    return {"type": "FileServerLocation", "folderPath": folder, "fileName": name}


def csv(path, **settings):
    properties = {"location": _location(path), "firstRowAsHeader": True, **settings}
    return _dataset("DelimitedText", "Files", properties)


def binary(path, **settings):
    return _dataset("Binary", "Files", {"location": _location(path), **settings})


def legacy(path, structure=None, **text_format):
    folder, _, name = path.rpartition("/")
    properties = {"folderPath": folder, "fileName": name}
    if text_format:
        properties["format"] = {"type": "TextFormat", **text_format}
    return _dataset("FileShare", "Files", properties, structure)


def table(name, structure=None):
    return _dataset("AzurePostgreSqlTable", "Database", {"tableName": name}, structure)


def mapped(*pairs):
    """A translator. Each side is a name, an ordinal or the whole object."""

    def side(column):
        key = "ordinal" if isinstance(column, int) else "name"
        return column if isinstance(column, dict) else {key: column}

    return {"mappings": [{"source": side(source), "sink": side(sink)} for source, sink in pairs]}


def factory(reads, writes, *, version=2, services=(), source=None, sink=None, **settings):
    """Its definitions, and its one activity."""

    def side(dataset, role):
        return {"type": ("Sql" if dataset["type"].endswith("Table") else "Blob") + role}

    activity = {
        "name": "Load",
        "type": "Copy",
        "inputs": [{"name": "In"}],
        "outputs": [{"name": "Out"}],
        "typeProperties": {
            "source": side(reads, "Source") | (source or {}),
            "sink": side(writes, "Sink") | (sink or {}),
            **settings,
        },
    }
    pipeline = Resource(Kind.PIPELINE, "P", {"properties": {"activities": [activity]}})
    resources = [
        pipeline,
        Resource(Kind.DATASET, "In", {"properties": reads}),
        Resource(Kind.DATASET, "Out", {"properties": writes}),
        *(Resource(Kind.LINKED_SERVICE, service["name"], service) for service in services),
    ]
    return Definitions(version, resources), Pipeline.of(pipeline).activities[0]


class Recorder(WorkContext):
    def __init__(self, definitions, *, window, culture, unsettled, on_event, local, permissions):
        self._definitions = definitions
        self._on_event = on_event
        self.connector = Connector(CATALOG, definitions, local, FileAccess(None), permissions)
        self.attempt_id = "attempt"
        self.adf_version = definitions.adf_version
        self.catalog = CATALOG
        self.cancel = self.connector.cancel
        self.window = window
        self.culture = culture
        self.unsettled_commit = unsettled
        self.reports, self.staged, self.intents = [], [], []

    def elapsed(self):
        raise NotImplementedError

    def callback_url(self):
        raise NotImplementedError

    def datasets(self, reference):
        return [Dataset.of(self._definitions.follow(reference))]

    def open_store(self, reference):
        return self.connector.open(self._definitions.follow(reference))

    def report(self, progress):
        self.reports.append(progress)
        self._on_event("report", self)

    def warn(self, message):
        self.connector.warn(message)

    def about_to_stage(self, linked_service, path):
        self.staged.append(path)
        return "0" * 32

    def about_to_commit(self, intent):
        self.intents.append(intent)
        self._on_event("commit", self)
        self.cancel.check()


class Bench:
    """A folder, and perhaps a database, to copy within."""

    def __init__(self, root, database=None):
        self.root, self.database = root, database
        self.local = None
        self.permissions = Permissions()
        files = {"type": "FileServer", "typeProperties": {"host": str(root)}}
        self.services = [{"name": "Files", "properties": files}]
        if database:
            self.services.append(database.linked_service("Database"))

    def put(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def files(self, folder):
        """Everything under it, staged files included."""
        found = (path for path in (self.root / folder).rglob("*") if path.is_file())
        return {
            path.relative_to(self.root / folder).as_posix(): path.read_bytes().decode("utf-8")
            for path in found
        }

    def attempt(
        self, reads, writes, *, window=None, culture=None, unsettled=None, on_event=None, **rest
    ):
        definitions, activity = factory(reads, writes, services=self.services, **rest)
        self.context = Recorder(
            definitions,
            window=window,
            culture=culture,
            unsettled=unsettled,
            local=self.local,
            permissions=self.permissions,
            on_event=on_event or (lambda event, context: None),
        )
        return COPY.run(activity, self.context)

    def copy(self, reads, writes, **rest):
        """The output of a copy that must succeed."""
        outcome = self.attempt(reads, writes, **rest)
        assert outcome.error is None
        return outcome.output

    def fail(self, reads, writes, **rest):
        """The message of a copy that must fail."""
        return plain_message(self.attempt(reads, writes, **rest).error["message"])

    @property
    def warnings(self):
        return " ".join(self.context.connector.warnings)
