"""Recognising the address at which Azure manages a data factory."""

import posixpath
import re
from urllib.parse import unquote

from runner.outbound.urls import Url

_HOSTS = ("management.azure.com", "management.usgovcloudapi.net", "management.chinacloudapi.cn")
_FACTORY = re.compile(
    r"/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\.DataFactory"
    r"/(?:data)?factories/(?P<name>[^/]+).*",
    re.IGNORECASE,
)


def factory_path(url: Url) -> re.Match[str] | None:
    """The path, decoded and tidied, with the factory's `name`."""
    if url.host.rstrip(".") not in _HOSTS:
        return None
    return _FACTORY.fullmatch(posixpath.normpath("/" + unquote(url.path).lstrip("/")))
