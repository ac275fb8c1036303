"""An activity's log, as one file in a store of the user's choice."""

from factories.definitions.resources import Reference
from runner.activities.base import WorkContext
from runner.stores.files import FileStore


def write_log(service: Reference, path: str, text: str, context: WorkContext) -> None:
    with context.open_store(service) as store:
        if not isinstance(store, FileStore):
            raise service.node.error(
                f"The log needs a store of files, and '{service.name}' is not one."
            )
        staged = store.stage(path, context.about_to_stage(service, path))
        staged.put([text.encode(errors="backslashreplace")])
