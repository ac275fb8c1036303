"""Which addresses a request may go to."""

import socket
from ipaddress import ip_address

from runner.errors import Failure
from runner.outbound.messages import HttpFailure
from runner.stores.addresses import is_refused


def loopback_addresses(host: str) -> list[str]:
    """Where the host is, if its name alone shows that it is this machine."""
    if host == "localhost" or host.endswith(".localhost"):
        return ["127.0.0.1", "::1"]
    try:
        return [host] if ip_address(host).is_loopback else []
    except ValueError:
        return []


def check_stays_local(host: str) -> None:
    """It goes by the name, because a look-up would itself leave the machine."""
    if not loopback_addresses(host):
        raise Failure(
            "LocalModeRefused",
            f"Local mode lets nothing leave this machine, so '{host}' was not called. "
            f"Add a mock to local/mocks.yaml, such as `- {{url: '*://{host}/*', output: {{}}}}`, "
            "point the URL at a server on localhost, or run without --local.",
        )


def check_addresses(host: str, addresses: list[str]) -> None:
    for address in filter(is_refused, addresses):
        raise Failure(
            "AddressRefused",
            f"The host '{host}' has the metadata or link-local address {address}, "
            "and Headrace connects to none of those.",
        )


def checked_addresses(host: str) -> list[str]:
    """Connect to these and not to the name, which a second look-up could place elsewhere."""
    addresses = loopback_addresses(host) or _look_up(host)
    check_addresses(host, addresses)
    return addresses


def _look_up(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        raise HttpFailure(f"The host '{host}' was not found: {error.strerror}.") from None
    return list(dict.fromkeys(str(each[4][0]) for each in found))
