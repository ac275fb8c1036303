"""The `authentication` of the Web and WebHook activities."""

import base64
from collections.abc import Iterator
from dataclasses import replace

from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Settings, choice, raw, text
from factories.definitions.node import Node
from runner.errors import Failure
from runner.outbound.identity import factory_token, principal_token
from runner.outbound.messages import ClientCertificate, Request, basic_authorization, with_header
from runner.outbound.permissions import ServicePrincipal
from runner.stores.opening import Connector
from runner.stores.sign_in import secret

LOCAL_TOKEN = "headrace-local-token"
MANAGED_IDENTITY = ("MSI", "SystemAssignedManagedIdentity", "UserAssignedManagedIdentity")
_NEEDS: dict[str, tuple[str, ...]] = {
    "None": (),
    "Anonymous": (),
    "Basic": ("username",),
    "ClientCertificate": (),
    "ServicePrincipal": ("userTenant", "username", "resource"),
    **dict.fromkeys(MANAGED_IDENTITY, ("resource",)),
}


class Authentication(Settings):
    kind = choice("type", "How to sign in.", *_NEEDS).default("None")
    username = text("username", "The user, or a service principal's client id.").optional()
    password = secret("password", "The password, the client secret, or the password of 'pfx'.")
    pfx = secret("pfx", "A certificate and its key, as a PFX file in Base64.")
    resource = text("resource", "What the token is for.").optional()
    tenant = text("userTenant", "A service principal's tenant.").optional()
    credential = raw("credential", "A user-assigned managed identity to sign in with.")

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        for name in () if found else _NEEDS[self.kind]:
            if not self.node.get(name).present:
                yield self.node.get(name).error(f"{self.kind} authentication needs '{name}'.")

    def real(self, name: str) -> str:
        node = self.node.get(name)
        if node.text() == MASK:
            raise node.error(f"'{name}' is the mask {MASK}, which an export leaves for a secret.")
        return node.text()

    def certificate(self) -> ClientCertificate:
        try:
            pfx = base64.b64decode("".join(self.real("pfx").split()), validate=True)
        except ValueError:
            raise self.node.get("pfx").error("'pfx' must be a PFX file in Base64.") from None
        return ClientCertificate(pfx, self.real("password") if self.password else None)

    def principal(self) -> ServicePrincipal:
        who = (self.real("userTenant"), self.real("username"))
        if not self.pfx:
            return ServicePrincipal(*who, self.real("password"))
        certificate = self.certificate()
        return ServicePrincipal(*who, certificate.password, certificate.pfx)


def signed(request: Request, written: Authentication, connector: Connector) -> Request:
    connector.http.check_reach(request.url)
    if written.kind in MANAGED_IDENTITY:
        return with_factory_token(request, written.real("resource"), written.credential, connector)
    if written.kind == "ServicePrincipal" and connector.local:
        return _authorized(request, f"Bearer {LOCAL_TOKEN}")
    settings = Authentication(connector.resolve(written.node))
    connector.secrets.update({settings.password or "", settings.pfx or ""} - {"", MASK})
    if settings.kind == "Basic":
        user, password = settings.real("username"), settings.real("password")
        return _authorized(request, basic_authorization(user, password))
    if settings.kind == "ClientCertificate":
        return replace(request, certificate=settings.certificate())
    if settings.kind == "ServicePrincipal":
        token = principal_token(connector.http, settings.principal(), settings.real("resource"))
        return _authorized(request, f"Bearer {token.token}")
    return request


def with_factory_token(
    request: Request, resource: str, credential: Node, connector: Connector
) -> Request:
    if connector.local:
        return _authorized(request, f"Bearer {LOCAL_TOKEN}")
    if not request.checks_certificate:
        raise Failure(
            "TokenRefused",
            "The factory's token is not sent with 'disableCertValidation', since anyone could be "
            "answering. HEADRACE_CA_FILE adds a certificate authority.",
        )
    token = factory_token(connector.http, resource, request.url, connector.identity_id(credential))
    return _authorized(request, f"Bearer {token.token}")


def _authorized(request: Request, value: str) -> Request:
    return replace(request, headers=with_header(request.headers, "Authorization", value))
