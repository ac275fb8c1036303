"""The properties of a file system's linked service."""

import os
import re
from dataclasses import dataclass

from factories.definitions.connection_strings import MASK
from factories.definitions.fields import text
from runner.stores.remote.settings import OwnNameSettings
from runner.stores.sign_in import secret

_SHARE = r"(?P<server>\w[\w.-]*)(?::(?P<port>\d{1,5}))?(?P<root>[/\\].*)?"
_SMB_PORT = 445


@dataclass(frozen=True, repr=False, eq=False)
class ShareTarget:
    server: str
    port: int
    root: tuple[str, ...]
    """The share, and folders in it. If it is empty, each path starts with its share."""
    user: str
    password: str


def is_on_a_share(host: str) -> bool:
    r"""`\\?\` and `\\.\` name this machine's own devices. Elsewhere, `//srv` is just `/srv`."""
    starts = ("\\\\", "//") if os.name == "nt" else ("\\\\",)
    return host.startswith(starts) and host[2:3] not in ("?", ".")


class FileSystemSettings(OwnNameSettings):
    host = text("host", "The root folder, such as D:\\data, /srv/data or \\\\server\\share.")
    user_id = text("userId", "For a share: such as DOMAIN\\me, or me@example.com.").default("")
    password = secret("password", "For a share. A folder is opened as Headrace's own account.")

    def target(self) -> ShareTarget | None:
        """None if the operating system opens it."""
        if not is_on_a_share(self.host):
            return None
        if os.name == "nt" and not (self.user_id and self.password not in (None, "", MASK)):
            return None
        password = self.usable(self.password, "password")
        match = re.fullmatch(_SHARE, self.host[2:])
        parts = re.findall(r"[^/\\]+", match["root"] or "") if match else []
        if not match or ".." in parts or not 0 < int(match["port"] or _SMB_PORT) < 2**16:
            raise self.node.get("host").error(
                "'host' must be like \\\\server\\share or \\\\server\\share\\folder."
            )
        if not self.user_id.strip():
            raise self.node.get("userId").error("A share needs 'userId'.")
        port = int(match["port"] or _SMB_PORT)
        user = self.user_id.strip()
        return ShareTarget(match["server"], port, tuple(parts), user, password)
