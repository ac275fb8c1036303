"""Windows paths that an environment maps to folders of the worker's machine."""

from factories.definitions.views import LinkedService
from factories.environments.environment import Environment
from runner.stores.filesystem import FILE_SYSTEM
from runner.stores.filesystem.settings import is_on_a_share


def with_mapped_path(service: LinkedService, environment: Environment) -> LinkedService:
    """A folder is opened as the worker's own account, so no vault is asked for its password."""
    host = service.type_properties.get("host").value
    is_file_system = any(map(service.node.is_a, FILE_SYSTEM.names)) and isinstance(host, str)
    if not is_file_system:
        return service
    if folder := environment.folder_for(str(host)):
        return service.with_type_properties({"host": folder})
    if is_on_a_share(str(host)):
        return service
    members = service.type_properties.members().items()
    return service.with_type_properties(
        {key: node.value for key, node in members if key.casefold() != "password"}
    )
