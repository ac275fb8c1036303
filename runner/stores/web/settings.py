"""The properties of HTTP and REST linked services."""

import base64
from dataclasses import dataclass, field, replace

from factories.definitions.fields import choice, flag, no_effect, raw, refused, text
from runner.outbound.messages import ClientCertificate
from runner.outbound.permissions import ServicePrincipal
from runner.outbound.urls import Url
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

    def _pfx(self, name: str, written: str | None, password: str | None) -> ClientCertificate:
        written = self.usable(written, "certificate")
        try:
            pfx = base64.b64decode("".join(written.split()), validate=True)
        except ValueError:
            raise self.node.get(name).error("It must be a PFX in Base64.") from None
        return ClientCertificate(pfx, self.usable(password, "password") if password else None)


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
        certificate = self._pfx("embeddedCertData", self.certificate, self.password)
        return replace(target, certificate=certificate)


class RestSettings(SiteSettings):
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
    tenant = text("tenant", "The service principal's tenant.").optional()
    principal_id = text("servicePrincipalId", "The service principal's client id.").optional()
    credential_type = choice(
        "servicePrincipalCredentialType",
        "Whether it has a key or a certificate.",
        *("ServicePrincipalKey", "ServicePrincipalCert"),
    ).default("ServicePrincipalKey")
    principal_key = secret("servicePrincipalKey", "Its client secret.")
    principal_credential = secret("servicePrincipalCredential", "Its key or its certificate.")
    certificate = secret("servicePrincipalEmbeddedCert", "Its certificate, as a PFX in Base64.")
    certificate_password = secret("servicePrincipalEmbeddedCertPassword", "That of the PFX.")
    cloud = no_effect("azureCloudType", "HEADRACE_AZURE_AUTHORITY_HOST says where to sign in.")
    credential = refused("credential", "Give a service principal in the linked service itself.")

    def target(self) -> SiteTarget:
        if self.kind in _IDENTITIES:
            advice = "Use AadServicePrincipal, OAuth2ClientCredential, Basic or 'authHeaders'"
            raise self.lacks("managed identity", advice)
        target = super().target()
        if self.kind == "AadServicePrincipal":
            resource = self.node.get("aadResourceId").text()
            return replace(target, principal=self._principal(), resource=resource)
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

    def _principal(self) -> ServicePrincipal:
        who = (self.node.get("tenant").text(), self.node.get("servicePrincipalId").text())
        if self.credential_type == "ServicePrincipalKey":
            key = self.principal_key or self.principal_credential
            return ServicePrincipal(*who, self.usable(key, "service principal's key"))
        name = "servicePrincipalEmbeddedCert" if self.certificate else "servicePrincipalCredential"
        written = self.certificate or self.principal_credential
        found = self._pfx(name, written, self.certificate_password)
        return ServicePrincipal(*who, found.password, found.pfx)
