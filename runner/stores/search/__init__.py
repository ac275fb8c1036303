"""Azure AI Search, once Cognitive Search."""

from runner.stores.base import Evidence
from runner.stores.documents.declaring import record_store
from runner.stores.documents.endpoint import Endpoint
from runner.stores.services import address, url_at
from runner.stores.sign_in import SignIn, secret

FAMILY = "Azure AI Search"


class SearchSettings(SignIn):
    url = address("url", "Such as https://SERVICE.search.windows.net.")
    key = secret("key", "An admin key.")

    def target(self) -> Endpoint:
        return Endpoint(url_at(self.node.get("url")), {"api-key": self.usable(self.key, "key")})


_EXAMPLE = {"url": "https://service.search.windows.net"}

SEARCH = record_store(
    __name__,
    "SearchStore",
    FAMILY,
    names=("AzureSearch",),
    help="The indexes of a search service. It is only a sink.",
    settings=SearchSettings,
    templates={1: ("AzureSearch", {**_EXAMPLE}), 2: ("AzureSearch", {**_EXAMPLE})},
    evidence=Evidence.PROTOCOL_MOCK,
    tried_on="Plain HTTP, against a server built from the REST reference. Never Azure.",
)
