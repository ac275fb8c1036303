"""Reaching a remote. No program is run, and no git configuration is read from anywhere."""

import re
from pathlib import Path

from django.conf import settings

from factories.git.connecting import Address
from factories.git.errors import GitError
from factories.git.remotes import Remote
from runner.outbound.guard import loopback_addresses

_IS_SSH = re.compile(r"ssh://|[\w.-]+@[\w.-]+:(?!//)", re.IGNORECASE)


def remote_at(address: Address) -> Remote:
    """It checks the address, and connects to nothing yet."""
    url = address.url
    if re.match(r"https?://", url, re.IGNORECASE):
        from studio.git.transports.https import HttpRemote

        return HttpRemote(address)
    if _IS_SSH.match(url):
        try:
            from studio.git.transports.ssh import SshRemote
        except ModuleNotFoundError:
            raise GitError('SSH needs an extra: pip install "headrace[ssh]".') from None
        return SshRemote(address)
    if url.isprintable() and Path(url).is_absolute():
        from studio.git.transports.folder import FolderRemote

        return FolderRemote(Path(url))
    # The text is not quoted, as it may hold a password.
    raise GitError(
        "The URL must be like https://host/path or git@host:path, or the full path of a bare "
        "repository on this server."
    )


def check_mode(host: str) -> None:
    if settings.HEADRACE_LOCAL and not loopback_addresses(host):
        raise GitError(f"Local mode lets nothing leave this machine, so '{host}' was not called.")
