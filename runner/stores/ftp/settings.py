"""The properties of an FTP linked service."""

from dataclasses import dataclass

from factories.definitions.fields import choice, flag, text
from runner.stores.remote.settings import OwnNameSettings, port
from runner.stores.sign_in import secret

_IMPLICIT_PORT = 990


@dataclass(frozen=True, repr=False, eq=False)
class FtpTarget:
    host: str
    port: int
    user: str
    password: str
    uses_tls: bool
    starts_with_tls: bool
    checks_certificate: bool


class FtpSettings(OwnNameSettings):
    host = text("host", "The server. With ftps:// before it, TLS is implicit on any port.")
    port = port(21, "The server's port. On 990, TLS is implicit.")
    uses_tls = flag("enableSsl", "Whether commands and data must be encrypted.").default(True)
    checks_certificate = flag(
        "enableServerCertificateValidation", "Whether the server's certificate must be trusted."
    ).default(True)
    kind = choice("authenticationType", "How to sign in.", "Basic", "Anonymous").optional()
    user = text("userName", "The user.").optional()
    password = secret("password", "The user's password.")

    def target(self) -> FtpTarget:
        host, user, password = self.host_name("ftp", "ftps", "ftpes"), "anonymous", ""
        if self.kind == "Basic" or (self.user and not self.kind):
            user = self.node.get("userName").text()
            password = self.usable(self.password, "password")
        if set(user + password) & set("\r\n\0"):
            raise self.node.error("The user name or the password holds a line break.")
        says_implicit = self.host.strip().lower().startswith("ftps:")
        if says_implicit and not self.uses_tls:
            raise self.node.get("enableSsl").error("'host' asks for TLS, and 'enableSsl' is false.")
        number = self.port
        if says_implicit and not self.node.get("port").value:
            number = _IMPLICIT_PORT
        # Port 21 never starts with TLS, whatever people write before the name.
        is_implicit = self.uses_tls and (
            number == _IMPLICIT_PORT or (says_implicit and number != 21)
        )
        return FtpTarget(
            host, number, user, password, self.uses_tls, is_implicit, self.checks_certificate
        )
