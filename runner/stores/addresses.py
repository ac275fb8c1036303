"""The guard that keeps stores away from the addresses at which clouds hand out credentials."""

import socket
from ipaddress import IPv6Address, ip_address, ip_network

from runner.errors import Failure

LINK_LOCAL = (ip_network("169.254.0.0/16"), ip_network("fe80::/10"))
# Outside those: AWS's and Google's on IPv6, Azure's host agent, and Alibaba's.
_METADATA = tuple(
    map(ip_network, ("fd00:ec2::/32", "fd20:ce::254", "168.63.129.16", "100.100.100.200"))
)


def is_refused(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address) and parsed.ipv4_mapped:
        parsed = parsed.ipv4_mapped
    return any(parsed in network for network in (*LINK_LOCAL, *_METADATA))


def permitted_addresses(host: str, linked_service: str) -> list[str]:
    """Where the host is, or nothing if it is unknown. Raises if an address is refused."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        return []
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    for address in filter(is_refused, addresses):
        raise Failure(
            "AddressRefused",
            f"Linked service '{linked_service}': the host '{host}' has the metadata or link-local "
            f"address {address}, and Headrace connects to none of those.",
        )
    return addresses
