"""SAP Business Warehouse, through its XMLA endpoint."""

import re
from dataclasses import replace

from factories.definitions.fields import text
from runner.stores.base import Evidence
from runner.stores.documents.declaring import record_store
from runner.stores.documents.endpoint import Endpoint, basic
from runner.stores.services import url_at
from runner.stores.sign_in import SignIn, secret

FAMILY = "SAP BW"
_PATH = "/sap/bw/xml/soap/xmla"


class SapBwSettings(SignIn):
    server = text("server", "A host, which is called on HTTPS port 443NN, or else a URL.")
    system = text("systemNumber", "The NN of that port.").default("00")
    client = text("clientId", "The client, of three digits.")
    user = text("userName", "The user.").optional()
    password = secret("password", "The user's password.")

    def target(self) -> Endpoint:
        for name, value in (("systemNumber", self.system), ("clientId", self.client)):
            if not re.fullmatch(r"\d{1,2}" if name == "systemNumber" else r"\d{1,3}", value):
                raise self.node.get(name).error(f"'{name}' must be digits, such as 01.")
        server = self.server.strip()
        written = server if "://" in server else f"https://{server}:443{self.system:0>2}"
        url = url_at(self.stated_node("server", written))
        path = _PATH if url.path == "/" else url.path
        password = self.usable(self.password, "password")
        return Endpoint(
            replace(url, target=f"{path}?sap-client={self.client:0>3}"),
            basic(self.node.get("userName").text(), password),
        )


_EXAMPLE = {"server": "bw.example.com", "systemNumber": "00", "clientId": "100"}

SAP_BW = record_store(
    __name__,
    "SapBwStore",
    FAMILY,
    names=("SapBW",),
    help="The result of a query in MDX. It is read-only, and uses XMLA where ADF uses RFC.",
    settings=SapBwSettings,
    templates={1: ("SapBw", {**_EXAMPLE}), 2: ("SapBW", {**_EXAMPLE})},
    evidence=Evidence.PROTOCOL_MOCK,
    tried_on="Plain HTTP, against a server built from XML for Analysis 1.1.",
    also_serves=("RelationalTable",),
)
