"""The properties of an SFTP linked service."""

import base64
import re
from dataclasses import dataclass, replace

from factories.definitions.fields import choice, flag, text
from runner.stores.remote.settings import OwnNameSettings, port
from runner.stores.sign_in import secret

_FINGERPRINT = (
    r"(?P<md5>(?:[0-9a-fA-F]{2}[:-]){15}[0-9a-fA-F]{2})|(?<![\w+/])(?P<sha>[\w+/]{43})(?![\w+/])"
)
_KEY_TYPES = ("rsa", "ed25519", "ecdsa")


@dataclass(frozen=True, repr=False, eq=False)
class SftpTarget:
    host: str
    port: int
    user: str
    fingerprint: str = ""
    """`SHA256:` and Base64, or MD5 in lower case with colons."""
    key_type: str = ""
    """That of the host key, if the fingerprint says."""
    skips_host_key: bool = False
    password: str = ""
    private_key: str = ""
    private_key_path: str = ""
    passphrase: str = ""


class SftpSettings(OwnNameSettings):
    host = text("host", "The server's name or address.")
    port = port(22, "The server's port.")
    fingerprint = text(
        "hostKeyFingerprint", "As MD5 or SHA256. Test connection shows the server's."
    ).default("")
    skips_host_key = flag(
        "skipHostKeyValidation", "Trust any host key, even if there is a fingerprint."
    ).default(False)
    kind = choice(
        "authenticationType", "A password, a key, or both.", "Basic", "SshPublicKey", "MultiFactor"
    ).default("Basic")
    user = text("userName", "The user.").optional()
    password = secret("password", "The user's password.")
    private_key = secret("privateKeyContent", "An OpenSSH or PEM key, as it is or in Base64.")
    private_key_path = text("privateKeyPath", "Or its file, within the file roots.").default("")
    passphrase = secret("passPhrase", "The key's passphrase.")

    def target(self) -> SftpTarget:
        target = SftpTarget(self.host_name("sftp"), self.port, self.node.get("userName").text())
        if self.skips_host_key:
            target = replace(target, skips_host_key=True)
        elif written := self.fingerprint.strip():
            named = (each for each in _KEY_TYPES if re.search(rf"(?i)\b{each}\b", written))
            target = replace(target, fingerprint=self._digest(), key_type=next(named, ""))
        if self.kind != "SshPublicKey":
            target = replace(target, password=self.usable(self.password, "password"))
        if self.kind == "Basic":
            return target
        if self.passphrase:
            target = replace(target, passphrase=self.usable(self.passphrase, "passphrase"))
        if self.private_key_path and not self.private_key:
            return replace(target, private_key_path=self.private_key_path)
        return replace(target, private_key=self._key_text())

    def _digest(self) -> str:
        match = re.search(_FINGERPRINT, self.fingerprint)
        if not match:
            raise self.node.get("hostKeyFingerprint").error(
                "'hostKeyFingerprint' must be like SHA256:Ab3…, or like ssh-rsa 2048 1f:0c:…. "
                "Leave it empty, and Test connection shows the server's."
            )
        return f"SHA256:{match['sha']}" if match["sha"] else match["md5"].lower().replace("-", ":")

    def _key_text(self) -> str:
        written = self.usable(self.private_key, "private key")
        try:
            return written if "-----" in written else base64.b64decode(written).decode("utf-8-sig")
        except ValueError:
            raise self.node.get("privateKeyContent").error(
                "'privateKeyContent' must be the key's file, as it is or in Base64."
            ) from None
