"""TLS for the drivers that take a context of Python's."""

import ssl
from functools import cache
from pathlib import Path

from runner.outbound.tls import new_context


@cache
def tls_context(mode: str, ca_file: Path | None) -> ssl.SSLContext:
    """`verify-full` checks the certificate and its name, `verify-ca` only the first."""
    context = new_context(mode.startswith("verify"), ca_file)
    context.check_hostname = mode == "verify-full"
    return context
