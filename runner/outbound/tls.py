"""Whom a connection trusts, and the certificate that it shows."""

import atexit
import os
import secrets
import shutil
import ssl
import tempfile
import threading
from functools import cache
from pathlib import Path

import certifi

from runner.outbound.messages import ClientCertificate, HttpFailure, Request

_bundles: dict[Path, Path] = {}
_bundling = threading.Lock()


def context_for(request: Request, ca_file: Path | None) -> ssl.SSLContext:
    if request.certificate is None:
        return _shared_context(request.checks_certificate, ca_file)
    context = new_context(request.checks_certificate, ca_file)
    _present(context, request.certificate)
    return context


def new_context(checks: bool, ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.post_handshake_auth = True
    if not checks:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
    # The system's store has a company's own authorities, but may lack public ones.
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


# Reading the authorities takes longer than most requests.
_shared_context = cache(new_context)


def authorities_file(ca_file: Path | None) -> Path:
    """For a driver that trusts one file only: the public authorities, and those in `ca_file`."""
    public = Path(os.environ.get("SSL_CERT_FILE") or certifi.where())
    if ca_file is None:
        return public
    # It lasts as long as the process, because a driver reads it again in order to cancel.
    with _bundling:
        if ca_file not in _bundles or not _bundles[ca_file].exists():
            folder = tempfile.mkdtemp(prefix="headrace-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            both = Path(folder, "authorities.pem")
            both.write_bytes(public.read_bytes() + b"\n" + ca_file.read_bytes())
            _bundles[ca_file] = both
        return _bundles[ca_file]


def _present(context: ssl.SSLContext, certificate: ClientCertificate) -> None:
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.serialization import pkcs12

    password = certificate.password.encode() if certificate.password else None
    try:
        key, own, chain = pkcs12.load_key_and_certificates(certificate.pfx, password)
    except ValueError:
        raise HttpFailure(
            "The client certificate cannot be opened: it is not a PFX, or its password is wrong."
        ) from None
    if key is None or own is None:
        raise HttpFailure("The client certificate's PFX must hold its private key too.")
    # OpenSSL takes a key only from a file, so it is written under a password that is never stored.
    passing = secrets.token_hex(32).encode()
    pem = serialization.Encoding.PEM
    locked = serialization.BestAvailableEncryption(passing)
    parts = [key.private_bytes(pem, serialization.PrivateFormat.PKCS8, locked)]
    parts += [each.public_bytes(pem) for each in (own, *chain)]
    with tempfile.TemporaryDirectory(prefix="headrace-") as folder:
        file = Path(folder, "client.pem")
        file.write_bytes(b"".join(parts))
        context.load_cert_chain(file, password=passing)
