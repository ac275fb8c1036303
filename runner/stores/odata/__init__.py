"""OData services."""

from factories.definitions.fields import choice, no_effect, raw, refused, text
from runner.stores.base import Evidence
from runner.stores.documents.declaring import record_store
from runner.stores.documents.endpoint import Endpoint, basic
from runner.stores.entra import EntraSignIn
from runner.stores.services import address, url_at
from runner.stores.sign_in import secret, secret_text

FAMILY = "OData"
_INSTEAD = "Use Basic, AadServicePrincipal or 'authHeaders'"


class ODataSettings(EntraSignIn):
    url = address("url", "The service's root.")
    kind = choice(
        "authenticationType",
        "How to sign in. Windows and OAuth are refused.",
        *("Anonymous", "Basic", "AadServicePrincipal", "ManagedServiceIdentity"),
        *("Windows", "OAuth"),
    ).default("Anonymous")
    user = text("userName", "The user, for Basic.").optional()
    password = secret("password", "The user's password.")
    headers = raw("authHeaders", "Headers that hold secrets, such as an API key, by name.")
    resource = text("aadResourceId", "What an Entra token is for.").optional()
    principal_kind = no_effect(
        "aadServicePrincipalCredentialType", "A certificate is used if given."
    )
    authorized = refused("authorizedCredential", f"Only Azure can read it. {_INSTEAD}.").secret()

    def target(self) -> Endpoint:
        if self.kind in ("Windows", "OAuth"):
            raise self.lacks(self.kind, _INSTEAD)
        url = url_at(self.node.get("url"))
        headers = {
            name: self.usable(secret_text(node), f"header '{name}'")
            for name, node in self.headers.members().items()
        }
        if self.kind == "Basic":
            password = "" if self.password == "" else self.usable(self.password, "password")
            headers |= basic(self.node.get("userName").text(), password)
        if self.kind in ("Anonymous", "Basic"):
            return Endpoint(url, headers)
        is_principal = self.kind == "AadServicePrincipal"
        who = self.service_principal() if is_principal else self.managed_identity()
        return Endpoint(url, headers, self.node.get("aadResourceId").text(), who)


_EXAMPLE = {"url": "https://example.com/odata/", "authenticationType": "Anonymous"}

ODATA = record_store(
    __name__,
    "ODataStore",
    FAMILY,
    names=("OData",),
    help="Entities of a service that speaks OData 2, 3 or 4 in JSON. It is read-only.",
    settings=ODataSettings,
    templates={1: ("OData", {**_EXAMPLE}), 2: ("OData", {**_EXAMPLE})},
    evidence=Evidence.EMULATOR,
    tried_on="Version 4 on odatapy's server. Version 2 only on one built from its specification.",
)
