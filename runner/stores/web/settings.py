"""The properties of HTTP and REST linked services."""

from dataclasses import dataclass, field, replace
from typing import Any

from factories.definitions.fields import Field, choice, flag, raw, refused, text
from runner.outbound.messages import ClientCertificate
from runner.outbound.permissions import ServicePrincipal
from runner.outbound.urls import Url
from runner.stores.entra import EntraSignIn
from runner.stores.services import address, url_at
from runner.stores.sign_in import SignIn, secret, secret_text

_KIND = "authenticationType"
_IDENTITIES = ("ManagedServiceIdentity", "UserAssignedManagedIdentity")


@dataclass(frozen=True, repr=False)
class SiteTarget:
    url: str
    """As it is written, since it may hold a paging rule's {name}."""
    origin: str
    checks_certificate: bool
    headers: dict[str, str]
    scheme: str = ""
    """Basic or Digest, with a user and a password."""
    user: str = ""
    password: str = ""
    certificate: ClientCertificate | None = None
    token_endpoint: Url | None = None
    token_form: dict[str, str] = field(default_factory=dict)
    principal: ServicePrincipal | None = None
    resource: str = ""
    """What the principal's token is for."""


class SiteSettings(SignIn):
    url = address("url", "The base URL. A dataset's 'relativeUrl' follows it.")
    checks_certificate = flag(
        "enableServerCertificateValidation", "Whether the server's certificate must be trusted."
    ).default(True)
    user = text("userName", "The user, for a sign-in with a password.").optional()
    password = secret("password", "The user's password, or that of the certificate.")
    headers = raw("authHeaders", "Headers that hold secrets, such as an API key, by name.")

    def target(self) -> SiteTarget:
        origin = url_at(self.node.get("url")).origin
        headers = {
            name: self.usable(secret_text(node), f"header '{name}'")
            for name, node in self.headers.members().items()
        }
        return SiteTarget(self.url.strip(), origin, self.checks_certificate, headers)

    def _with_password(self, target: SiteTarget, scheme: str) -> SiteTarget:
        user, password = self.node.get("userName").text(), self.password
        # Many services take an API key as the user, with an empty password.
        password = "" if password == "" else self.usable(password, "password")
        return replace(target, scheme=scheme, user=user, password=password)


class HttpSettings(SiteSettings):
    kind = choice(
        _KIND,
        "How to sign in. Windows is refused.",
        *("Anonymous", "Basic", "Digest", "ClientCertificate", "Windows"),
    ).default("Anonymous")
    certificate = secret("embeddedCertData", "A certificate and its key, as a PFX in Base64.")
    thumbprint = refused("certThumbprint", "Give the certificate itself in 'embeddedCertData'.")

    def target(self) -> SiteTarget:
        if self.kind == "Windows":
            raise self.lacks("Windows", "Use Basic, Digest, a certificate or 'authHeaders'")
        target = super().target()
        if self.kind != "ClientCertificate":
            return target if self.kind == "Anonymous" else self._with_password(target, self.kind)
        certificate = ClientCertificate(
            *self.pfx("embeddedCertData", self.certificate, self.password)
        )
        return replace(target, certificate=certificate)


class RestSettings(SiteSettings, EntraSignIn):
    kind = choice(
        _KIND,
        "How to sign in. Managed identities are refused.",
        *("Anonymous", "Basic", "OAuth2ClientCredential", "AadServicePrincipal", *_IDENTITIES),
    ).default("Anonymous")
    token_endpoint = address("tokenEndpoint", "Where OAuth 2 tokens are asked for.").optional()
    client_id = text("clientId", "The OAuth 2 client.").optional()
    client_secret = secret("clientSecret", "The OAuth 2 client's secret.")
    scope = text("scope", "What the token may do.").optional()
    resource = text("resource", "What the token is for.").optional()
    entra_resource = text("aadResourceId", "What a service principal's token is for.").optional()
    credential: Field[Any] = refused(
        "credential", "Give a service principal in the linked service itself."
    )

    def target(self) -> SiteTarget:
        if self.kind in _IDENTITIES:
            advice = "Use AadServicePrincipal, OAuth2ClientCredential, Basic or 'authHeaders'"
            raise self.lacks("managed identity", advice)
        target = super().target()
        if self.kind == "AadServicePrincipal":
            resource = self.node.get("aadResourceId").text()
            return replace(target, principal=self.service_principal().principal, resource=resource)
        if self.kind != "OAuth2ClientCredential":
            return target if self.kind == "Anonymous" else self._with_password(target, self.kind)
        form = {
            "grant_type": "client_credentials",
            "client_id": self.node.get("clientId").text(),
            "client_secret": self.usable(self.client_secret, "client secret"),
            "scope": self.scope,
            "resource": self.resource,
        }
        return replace(
            target,
            token_endpoint=url_at(self.node.get("tokenEndpoint")),
            token_form={name: value for name, value in form.items() if value},
        )
