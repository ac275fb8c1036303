"""Signing in to a server of shares.

smbprotocol's friendlier `smbclient` is not used: it keeps its sessions for the whole process, and
follows a server's referrals to hosts that the guard has not seen.
"""

import uuid
from collections.abc import Callable
from ipaddress import IPv6Address, ip_address

import psutil
from smbprotocol.connection import Connection
from smbprotocol.session import Session

from runner.errors import Failure
from runner.outbound.guard import checked_addresses
from runner.stores.base import FileAccess
from runner.stores.filesystem.settings import ShareTarget
from runner.stores.remote.server import CONNECT_SECONDS


def signed_in(
    target: ShareTarget, access: FileAccess, keep: Callable[[Connection], None]
) -> Session:
    """`keep` is given each connection before it is made, so that it can be hung up."""
    addresses = checked_addresses(target.server.lower())
    if access.roots is not None and any(map(is_this_machine, addresses)):
        raise Failure(
            "AddressRefused",
            "The share is on this machine, whose files are reached only by their own paths, "
            "within HEADRACE_FILE_ROOTS.",
        )
    for address in addresses:
        keep(connection := Connection(uuid.uuid4(), address, target.port))
        try:
            connection.connect(timeout=CONNECT_SECONDS)
            break
        except ValueError as error:
            if address == addresses[-1]:
                raise error.__cause__ or OSError(str(error)) from None
    # Kerberos would use this machine's tickets, and ask hosts that the guard has not seen.
    session = Session(
        connection,
        target.user,
        target.password,
        require_encryption=bool(connection.supports_encryption),
        hostname_override=target.server,
        auth_protocol="ntlm",
    )
    session.connect()
    return session


def is_this_machine(address: str) -> bool:
    parsed = ip_address(address.partition("%")[0])
    if isinstance(parsed, IPv6Address) and parsed.ipv4_mapped:
        parsed = parsed.ipv4_mapped
    own = {each.address for card in psutil.net_if_addrs().values() for each in card}
    return parsed.is_loopback or parsed.is_unspecified or str(parsed) in own
