"""Tables in web pages."""

from factories.definitions.fields import choice, refused, text
from runner.stores.base import Evidence
from runner.stores.documents.declaring import record_store
from runner.stores.documents.endpoint import Endpoint, basic
from runner.stores.services import address, url_at
from runner.stores.sign_in import SignIn, secret

FAMILY = "Web table"


class WebSettings(SignIn):
    url = address("url", "The page, or what a dataset's 'path' follows.")
    kind = choice("authenticationType", "How to sign in.", "Anonymous", "Basic").default(
        "Anonymous"
    )
    user = text("username", "The user, for Basic.").optional()
    password = secret("password", "The user's password.")
    certificate = refused("pfx", "Use Basic.").secret()

    def target(self) -> Endpoint:
        url = url_at(self.node.get("url"))
        if self.kind == "Anonymous":
            return Endpoint(url)
        user = self.node.get("username").text()
        return Endpoint(url, basic(user, self.usable(self.password, "password")))


_EXAMPLE = {"url": "https://example.com/wiki/", "authenticationType": "Anonymous"}

WEB_TABLE = record_store(
    __name__,
    "WebTables",
    FAMILY,
    names=("Web",),
    help="A table in an HTML page. It is read-only.",
    settings=WebSettings,
    templates={1: ("Web", {**_EXAMPLE}), 2: ("Web", {**_EXAMPLE})},
    evidence=Evidence.REAL_SERVER,
    tried_on="Web servers on loopback.",
)
