"""What the linked services of file servers share."""

import re
from typing import Any

from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.fields import Field, integer
from factories.definitions.resources import AdfVersion
from runner.stores.base import LocalFolders, Store, StoreContext
from runner.stores.sign_in import SignIn

USER_KEYS: dict[AdfVersion, str] = {1: "username", 2: "userName"}


class OwnNameSettings(SignIn):
    """Its stand-in is named after the linked service."""

    def stated_name(self) -> None:
        return None

    def stand_in_name(self, linked_service: str) -> str:
        return linked_service

    def host_name(self, *schemes: str) -> str:
        """People often write it as a URL."""
        node = self.node.get("host")
        pattern = rf"(?:(?:{'|'.join(schemes)})://)?(?:([\w.-]+)|\[?([0-9a-f:.]+)\]?)/?"
        if match := re.fullmatch(pattern, node.text().strip().lower()):
            return str(match[1] or match[2])
        raise node.error("'host' must be a name or an address, with no user, port or folder.")


def port(usual: int, help: str) -> Field[int]:
    return unless_blank(integer("port", help, least=1, most=65535).default(usual))


def own_name(settings: Any, linked_service: str) -> str:
    return linked_service


def stand_in(settings: SignIn, context: StoreContext, local: LocalFolders) -> Store:
    from runner.stores.local.files import open_storage

    return open_storage(settings.stand_in_name(context.name), context, local)
