"""OpenSSH, two FTP servers, Samba and moto, on loopback. None needs root."""

import getpass
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trustme

from tests.support.servers.launch import (
    HOST,
    _knock,
    _running,
    find_program,
    free_port,
    running_azurite,
)

PASSWORD = "pä;ss wörd"
_SBIN = Path("/usr/sbin")
_IS_ROOT = os.name == "posix" and os.geteuid() == 0


@dataclass(frozen=True)
class FileServer:
    folder: Path
    """Where signing in leads."""
    properties: dict[str, Any]
    """Of its linked service."""
    ca_file: Path | None = None
    host_keys: dict[str, Path] = field(default_factory=dict)


@contextmanager
def _scratch(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"headrace-{name}-") as scratch:
        folder = Path(scratch).resolve()
        folder.chmod(0o755)
        (folder / "files").mkdir()
        yield folder


def new_key(path: Path, kind: str = "ed25519", passphrase: str = "") -> Path:
    command = [
        find_program("ssh-keygen"),
        "-q",
        "-a",
        "1",
        "-t",
        kind,
        "-N",
        passphrase,
        "-f",
        str(path),
    ]
    subprocess.run(command, check=True)
    return path


def fingerprint(key: Path, digest: str = "sha256") -> str:
    """The whole line that ssh-keygen prints."""
    return subprocess.check_output(["ssh-keygen", "-l", "-E", digest, "-f", key], text=True)


@contextmanager
def running_openssh(refusing: str = "") -> Iterator[FileServer]:
    """`refusing` lists SFTP requests, such as `posix-rename`."""
    program, port = find_program("sshd", _SBIN), free_port()
    if _IS_ROOT:
        Path("/run/sshd").mkdir(exist_ok=True)
    with _scratch("sshd") as folder:
        host_keys = {kind: new_key(folder / kind, kind) for kind in ("ed25519", "ecdsa", "rsa")}
        key = new_key(folder / "user", passphrase=PASSWORD)
        sftp = f"internal-sftp -d {folder}/files" + f" -P {refusing}" * bool(refusing)
        options = [
            *(f"ListenAddress={HOST}:{port}", "StrictModes=no", "PidFile=none"),
            *(
                f"AuthorizedKeysFile={key}.pub",
                "PasswordAuthentication=no",
                "DisableForwarding=yes",
            ),
            *(f"Subsystem=sftp {sftp}", f"ForceCommand={sftp}"),
            *(f"HostKey={each}" for each in host_keys.values()),
        ]
        command = [program, "-D", "-e", "-f", os.devnull, *(f"-o{each}" for each in options)]
        properties = {
            "host": HOST,
            "port": port,
            "hostKeyFingerprint": fingerprint(host_keys["ed25519"]),
            "authenticationType": "SshPublicKey",
            "userName": getpass.getuser(),
            "privateKeyContent": key.read_text(),
            "passPhrase": PASSWORD,
        }
        with _running(command, folder, lambda: _knock(port)):
            yield FileServer(folder / "files", properties, host_keys=host_keys)


def certify(folder: Path) -> tuple[Path, Path]:
    """An authority's certificate, and a key with its certificate for loopback."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
    return folder / "ca.pem", folder / "own.pem"


@contextmanager
def running_pyftpdlib() -> Iterator[FileServer]:
    """It has MLSD, and explicit TLS. It changes its working folder, so it gets its own process."""
    port = free_port()
    with _scratch("ftp") as folder:
        ca_file, own = certify(folder)
        script = Path(__file__).with_name("ftp_process.py")
        command = [sys.executable, "-P", str(script), HOST, str(port), str(own), PASSWORD]
        properties = {"host": HOST, "port": port, "userName": "me", "password": PASSWORD}
        with _running(command, folder, lambda: _knock(port)):
            yield FileServer(folder / "files", properties, ca_file)


@contextmanager
def running_vsftpd() -> Iterator[FileServer]:
    """It has no MLSD. Its TLS is implicit, and it insists that data resumes the session."""
    program, port = find_program("vsftpd", _SBIN), free_port()
    with _scratch("vsftpd") as folder:
        ca_file, own = certify(folder)
        on = "listen run_as_launching_user anonymous_enable anon_other_write_enable write_enable"
        on += " ssl_enable implicit_ssl allow_anon_ssl require_ssl_reuse ascii_download_enable"
        settings = [
            *(f"{name}=YES" for name in on.split()),
            *(f"{name}=NO" for name in ("seccomp_sandbox", "isolate", "isolate_network")),
            *(f"listen_address={HOST}", f"listen_port={port}", f"rsa_cert_file={own}"),
            *(f"anon_root={folder}/files", "ssl_ciphers=HIGH"),
        ]
        (folder / "conf").write_text("".join(f"{each}\n" for each in settings))
        user = "nobody" if _IS_ROOT else None
        for each in ("conf", "own.pem", "files") if user else ():
            shutil.chown(folder / each, user)
        properties = {"host": f"ftps://{HOST}", "port": port, "authenticationType": "Anonymous"}
        with _running([program, str(folder / "conf")], folder, lambda: _knock(port), user):
            yield FileServer(folder / "files", properties, ca_file)


@contextmanager
def running_samba() -> Iterator[FileServer]:
    from spnego._ntlm_raw.crypto import ntowfv1

    program, port, user = find_program("smbd", _SBIN), free_port(), getpass.getuser()
    with _scratch("samba") as folder, ExitStack() as stack:
        # Samba's own tools for passwords want root.
        account = [user, os.getuid(), "X" * 32, ntowfv1(PASSWORD).hex().upper(), "[UX         ]"]
        (folder / "passwords").write_text(":".join(map(str, account)) + ":LCT-60000000:\n")
        (folder / "passwords").chmod(0o600)
        places = ("private dir", "lock directory", "state directory", "cache directory")
        settings = [
            "[global]",
            *(f"{name} = {folder}" for name in (*places, "pid directory")),
            *(f"ncalrpc dir = {folder}/rpc", f"log file = {folder}/log"),
            *(f"interfaces = {HOST}", "bind interfaces only = yes", f"smb ports = {port}"),
            *(f"passdb backend = smbpasswd:{folder}/passwords", "server role = standalone"),
            *("disable netbios = yes", "load printers = no", "disable spoolss = yes"),
            *("[data]", f"path = {folder}/files", "read only = no"),
        ]
        (folder / "conf").write_text("\n".join(settings) + "\n")
        command = [program, "--foreground", f"--configfile={folder}/conf", f"-l{folder}"]
        stack.enter_context(_running(command, folder, lambda: _knock(port)))
        host = f"\\\\{HOST}:{port}\\data"
        yield FileServer(folder / "files", {"host": host, "userId": user, "password": PASSWORD})


@contextmanager
def running_azurite_with_tokens() -> Iterator[tuple[str, Path]]:
    """It takes them only over TLS. Gives its endpoint, and its authority's certificate."""
    with _scratch("tls") as folder:
        ca_file, own = certify(folder)
        with running_azurite("--oauth", "basic", "--cert", str(own), "--key", str(own)) as azurite:
            yield azurite.endpoint.replace("http:", "https:"), ca_file


@dataclass(frozen=True)
class Moto:
    url: str
    client: Any

    @property
    def properties(self) -> dict[str, Any]:
        return {"serviceUrl": self.url, "accessKeyId": "dummy", "secretAccessKey": "dummy-secret"}

    def new_bucket(self) -> str:
        name = f"test-{secrets.token_hex(6)}"
        self.client.create_bucket(Bucket=name)
        return name


@contextmanager
def running_moto() -> Iterator[Moto]:
    import boto3

    port = free_port()
    url = f"http://{HOST}:{port}"
    command = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", str(port)]
    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy-secret"}
    variables = {"AWS_EC2_METADATA_DISABLED": "true"}
    with (
        _scratch("moto") as folder,
        _running(command, folder, lambda: _knock(port), variables=variables),
    ):
        yield Moto(url, boto3.client("s3", "us-east-1", endpoint_url=url, **keys))
