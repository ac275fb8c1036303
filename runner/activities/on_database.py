"""What Script and SqlServerStoredProcedure share: the database that they run on."""

from collections.abc import Iterator
from contextlib import contextmanager

from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Activity
from factories.validation.findings import Finding
from runner.activities.base import WorkContext
from runner.stores.tables import TableStore

_NO_DATABASE = "'linkedServiceName' is missing. It must refer to a database."


def check_database(activity: Activity) -> Iterator[Finding]:
    """Only a warning, because factories that were converted from version 1 can lack it."""
    node = activity.node.get("linkedServiceName")
    if not node.present:
        yield Finding.fatal(node.place, f"This will fail: {_NO_DATABASE}")


def database_of(activity: Activity) -> Reference:
    node = activity.node.get("linkedServiceName")
    if not node.present:
        raise node.error(_NO_DATABASE)
    return Reference(Kind.LINKED_SERVICE, node)


@contextmanager
def open_database(service: Reference, context: WorkContext) -> Iterator[TableStore]:
    with context.open_store(service) as store:
        if not isinstance(store, TableStore):
            raise service.node.error(f"SQL needs a database, and '{service.name}' is not one.")
        yield store
