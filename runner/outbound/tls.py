"""Whom a connection trusts, and the certificate that it shows."""

import secrets
import ssl
import tempfile
from functools import cache
from pathlib import Path

import certifi

from runner.outbound.messages import ClientCertificate, HttpFailure, Request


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
