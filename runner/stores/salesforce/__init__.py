"""Salesforce and its Service Cloud."""

import re

from factories.definitions.fields import no_effect, refused, text
from runner.stores.base import Evidence
from runner.stores.documents.declaring import record_store
from runner.stores.documents.endpoint import Endpoint
from runner.stores.services import address, url_at
from runner.stores.sign_in import SignIn, secret

FAMILY = "Salesforce"


class SalesforceSettings(SignIn):
    url = address("environmentUrl", "The login host, or the organisation's own.").default(
        "https://login.salesforce.com"
    )
    version = text("apiVersion", "Of the REST API.").default("54.0")
    kind = no_effect("authenticationType", "A client id or a user name decides.")
    client_id = text("clientId", "The connected app's consumer key, for OAuth 2.").optional()
    client_secret = secret("clientSecret", "Its consumer secret.")
    user = text("username", "In the older types, in place of a connected app.").optional()
    password = secret("password", "The user's password.")
    security_token = secret("securityToken", "The user's security token.")
    extended = refused("extendedProperties")

    def target(self) -> Endpoint:
        version = self.version.strip().lstrip("vV")
        if not re.fullmatch(r"\d+(\.\d)?", version):
            raise self.node.get("apiVersion").error("'apiVersion' must be like 54.0.")
        details = {"version": version if "." in version else f"{version}.0"}
        if self.client_id:
            details["client_id"] = self.client_id
            details["secret"] = self.usable(self.client_secret, "client secret")
        else:
            token = self.security_token and self.usable(self.security_token, "security token")
            details["secret"] = self.usable(self.password, "password") + (token or "")
            details["user"] = self.node.get("username").text()
        return Endpoint(url_at(self.stated_node("environmentUrl", self.url)), details=details)


SALESFORCE = record_store(
    __name__,
    "SalesforceStore",
    FAMILY,
    names=("SalesforceV2", "Salesforce", "SalesforceServiceCloudV2", "SalesforceServiceCloud"),
    help="Records of an object, or of a query in SOQL. It is read-only.",
    settings=SalesforceSettings,
    templates={
        1: ("Salesforce", {"username": "me@example.com"}),
        2: ("SalesforceV2", {"environmentUrl": "https://my.example.com", "clientId": "key"}),
    },
    evidence=Evidence.PROTOCOL_MOCK,
    tried_on="Plain HTTP, against a server built from the REST and SOAP references.",
    also_serves=("RelationalTable",),
)
