"""Windows paths that an environment maps to folders of the worker's machine."""

from factories.definitions.views import LinkedService
from factories.environments.environment import Environment
from runner.stores.filesystem import FILE_SYSTEM


def with_mapped_path(service: LinkedService, environment: Environment) -> LinkedService:
    """A mapped folder is opened as the worker's own account, so the sign-in is left behind."""
    host = service.type_properties.get("host").value
    is_file_system = any(map(service.node.is_a, FILE_SYSTEM.names)) and isinstance(host, str)
    folder = environment.folder_for(str(host)) if is_file_system else None
    return service.with_type_properties({"host": folder}) if folder else service
