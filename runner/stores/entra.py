"""Signing in to an Azure store as a service principal, or with the factory's managed identity."""

from typing import NamedTuple

from factories.definitions.fields import choice, no_effect, raw, text
from factories.definitions.node import Node
from runner.outbound.permissions import ServicePrincipal
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.sign_in import SignIn, secret


class EntraIdentity(NamedTuple):
    principal: ServicePrincipal | None
    """None is the factory's managed identity."""
    credential: Node
    """If present, it names the user-assigned identity to use."""

    def __str__(self) -> str:
        return self.principal.client_id if self.principal else "the managed identity"

    def token(self, context: StoreContext, resource: str, recipient: Url) -> str:
        """The factory's own is given only for a recipient that the resource belongs to."""
        from runner.outbound.identity import factory_token, principal_token

        http = context.http
        if self.principal:
            return principal_token(http, self.principal, resource).token
        return factory_token(http, resource, recipient, context.identity_id(self.credential)).token


class EntraSignIn(SignIn):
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
    credential = raw("credential", "A user-assigned managed identity to sign in with.")
    cloud = no_effect("azureCloudType", "HEADRACE_AZURE_AUTHORITY_HOST says where to sign in.")

    def managed_identity(self) -> EntraIdentity:
        return EntraIdentity(None, self.credential)

    def service_principal(self) -> EntraIdentity:
        who = (self.node.get("tenant").text(), self.node.get("servicePrincipalId").text())
        if self.credential_type == "ServicePrincipalKey" and not self.certificate:
            key = self.principal_key or self.principal_credential
            principal = ServicePrincipal(*who, self.usable(key, "service principal's key"))
        else:
            name = "servicePrincipal" + ("EmbeddedCert" if self.certificate else "Credential")
            written = self.certificate or self.principal_credential
            pfx, password = self.pfx(name, written, self.certificate_password)
            principal = ServicePrincipal(*who, password, pfx)
        return EntraIdentity(principal, self.credential)
