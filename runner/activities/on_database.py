"""What Script and SqlServerStoredProcedure share: the database that they run on."""

from collections.abc import Iterator
from contextlib import contextmanager

from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Activity
from runner.activities.base import WorkContext
from runner.stores.tables import TableStore


def database_of(activity: Activity) -> Reference:
    node = activity.node.get("linkedServiceName")
    if not node.present:
        raise node.error("'linkedServiceName' is missing. It must refer to a database.")
    return Reference(Kind.LINKED_SERVICE, node)


@contextmanager
def open_database(service: Reference, context: WorkContext) -> Iterator[TableStore]:
    with context.open_store(service) as store:
        if not isinstance(store, TableStore):
            raise service.node.error(f"SQL needs a database, and '{service.name}' holds files.")
        yield store
