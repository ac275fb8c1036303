"""An SSH connection. This machine's own keys, agent, configuration and known hosts are not used."""

import io
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import paramiko

from runner.errors import Failure
from runner.stores.base import StoreContext
from runner.stores.filesystem.confinement import Confinement
from runner.stores.remote.server import SILENCE_SECONDS, dial
from runner.stores.sftp.settings import SftpTarget

_BAD_KEY = "SftpInvalidPrivateKeyContent"
_LONGEST_KEY = 2**16
_KEY_TYPES = ("ed25519", "ecdsa", "rsa")


def signed_in(target: SftpTarget, context: StoreContext) -> paramiko.Transport:
    key = _private_key(target, context)
    transport = _trusted(target, context)
    try:
        wanted = transport.auth_publickey(target.user, key) if key else ["password"]
        if wanted and target.password:
            transport.auth_password(target.user, target.password)
    except paramiko.AuthenticationException:
        # A server that wants both may want the password first.
        if key and target.password:
            with suppress(paramiko.SSHException):
                if transport.auth_password(target.user, target.password):
                    transport.auth_publickey(target.user, key)
    finally:
        if not (is_in := transport.is_authenticated()):
            transport.close()
    if not is_in:
        given = " and ".join(["key"] * bool(key) + ["password"] * bool(target.password))
        raise Failure(
            "SftpAuthenticationFailure",
            f"The server does not let '{target.user}' in by that {given}.",
        )
    return transport


def _trusted(target: SftpTarget, context: StoreContext) -> paramiko.Transport:
    """A server has a key of each type, and shows one. The fingerprint may be of any of them."""
    shown: dict[str, paramiko.PKey] = {}
    untried = sorted(_KEY_TYPES, key=lambda each: each != target.key_type)
    while untried:
        with ExitStack() as stack:
            line = stack.enter_context(dial(target.host, target.port))
            transport = stack.enter_context(closing(paramiko.Transport(line)))
            transport.auth_timeout = transport.channel_timeout = SILENCE_SECONDS
            options = transport.get_security_options()
            known = options.key_types
            options.key_types = [name for each in untried for name in known if each in name]
            try:
                transport.start_client(timeout=SILENCE_SECONDS)
                key = transport.get_remote_server_key()
            except (paramiko.SSHException, EOFError):
                if shown:
                    break
                raise
            if target.skips_host_key:
                context.warn(
                    f"Linked service '{context.name}' trusts any host key. To be sure of the "
                    f"server, turn 'skipHostKeyValidation' off and set 'hostKeyFingerprint'. It "
                    f"showed {key.fingerprint}."
                )
            if target.skips_host_key or target.fingerprint in (key.fingerprint, _md5(key)):
                stack.pop_all()
                return transport
        shown[key.get_name()] = key
        untried = [each for each in untried if target.fingerprint and each not in key.get_name()]
    name, key = next(iter(shown.items()))
    fault = "is not the one in" if target.fingerprint else "cannot be checked without"
    raise Failure(
        "SftpInvalidHostKeyFingerprint",
        f"Its host key {fault} 'hostKeyFingerprint', so nothing was sent. It showed "
        f"{key.fingerprint}, or as Azure writes it, {name} {key.get_bits()} {_md5(key)}. If the "
        "server's owner confirms that, put either there.",
    )


def _md5(key: paramiko.PKey) -> str:
    return key.get_fingerprint().hex(":")


def _private_key(target: SftpTarget, context: StoreContext) -> paramiko.PKey | None:
    if not (target.private_key or target.private_key_path):
        return None
    written = target.private_key or _key_file(Path(target.private_key_path), context)
    written = written.replace("\r\n", "\n").strip() + "\n"
    for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
        with suppress(paramiko.SSHException, ValueError, IndexError):
            return kind.from_private_key(io.StringIO(written), target.passphrase or None)
    raise Failure(
        _BAD_KEY,
        "The private key cannot be read. It must be Ed25519, ECDSA or RSA, in OpenSSH's format "
        "and not PuTTY's, and 'passPhrase' must open it.",
    )


def _key_file(path: Path, context: StoreContext) -> str:
    if not path.is_absolute() or not Confinement(context.file_access).permits(path):
        raise Failure(
            _BAD_KEY,
            "'privateKeyPath' must be a full path, in a folder that the administrator lists in "
            "HEADRACE_FILE_ROOTS. Or give the key in 'privateKeyContent'.",
        )
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_LONGEST_KEY)
    except OSError as error:
        raise Failure(_BAD_KEY, f"The key {path} cannot be read: {error.strerror}.") from None
