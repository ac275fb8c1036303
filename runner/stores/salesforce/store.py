"""Salesforce, through its REST API."""

import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode
from xml.sax.saxutils import escape

from lxml import etree

from runner.formats.json_values import Clock, Day, Document, Int32, Moment, Number, json_text
from runner.outbound.messages import HttpFailure, Reply, Request
from runner.outbound.retries import BadStatus
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.documents.endpoint import Endpoint
from runner.stores.documents.keys import RecordSourceKeys
from runner.stores.documents.queries import source_of
from runner.stores.documents.service import ServiceStore, Trail, listed
from runner.stores.documents.values import binary, is_number
from runner.stores.records import Collection, Page
from runner.stores.salesforce import FAMILY
from runner.stores.salesforce.rules import flattened, soql_of

_JSON = {"Accept": "application/json"}
_LOGIN = (
    '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>'
    '<login xmlns="urn:partner.soap.sforce.com"><username>{}</username><password>{}</password>'
    "</login></e:Body></e:Envelope>"
)
# Their parts are fields of their own.
_COMPOUND = ("address", "location")
# With its headers, a request may have 16,384 bytes.
_LONGEST_URL = 12_000
_EVERYTHING = re.compile(r"(?i)\A\s*select\s+\*")


class SalesforceStore(ServiceStore):
    family = FAMILY

    def __init__(self, endpoint: Endpoint, context: StoreContext) -> None:
        super().__init__(endpoint, context)
        self._login = endpoint
        context.secrets.add(endpoint.details["secret"])

    def collections(self) -> list[str]:
        with self.reporting("list its objects"):
            found = listed(self.object_in(self._get(self._data("sobjects"))), "sobjects")
            return sorted(each["name"] for each in found if each.get("queryable"))

    def pages(self, collection: Collection) -> Generator[Page, None, None]:
        query = soql_of(collection)
        name = source_of(query)
        with self.reporting(f"read '{name}'", of_collection=True):
            described = self._get(self._data(f"sobjects/{quote(name, safe='')}/describe"))
            fields = listed(self.object_in(described), "fields")
            kinds = {each["name"]: each["type"] for each in fields}
            every = ",".join(each for each in kinds if kinds[each] not in _COMPOUND)
            query = _EVERYTHING.sub(lambda _: f"SELECT {every}", query)
            resource = "queryAll" if RecordSourceKeys(collection.side).reads_deleted else "query"
            url = self._data(f"{resource}?{urlencode({'q': query}, quote_via=quote)}")
            related = _related_fields(query)
            for reply, records in self._following(url):
                rows = (self._row(each, kinds, related, reply) for each in records)
                yield Page(rows, len(reply.body))

    def _following(self, url: Url | None) -> Iterator[tuple[Reply, list[Any]]]:
        trail = Trail()
        while url:
            reply = self._get(trail.onward(url))
            body = self.object_in(reply)
            records = listed(body, "records")
            if body.get("totalSize") and not records and body.get("done") and trail.length == 1:
                raise HttpFailure("COUNT() gives no record. Write COUNT(Id).")
            yield reply, records
            url = _onward(reply, body)

    def _row(
        self, record: Document, kinds: dict[str, str], related: list[str], reply: Reply
    ) -> Document:
        row: Document = {}
        spellings = {each.casefold(): each for each in related}
        with self.reporting("read a record's parts"):
            for name, value in flattened(record).items():
                # With no related record, the reply has one null in place of all its fields.
                below = [each for each in related if each.casefold().startswith(f"{name}.".lower())]
                if below and value is None:
                    row |= dict.fromkeys(below)
                else:
                    row[spellings.get(name.casefold(), name)] = self._value(
                        value, kinds.get(name, ""), reply
                    )
        return row

    def _value(self, value: Any, kind: str, reply: Reply) -> Any:
        if isinstance(value, dict) and "records" in value:
            later = [i for _, items in self._following(_onward(reply, value)) for i in items]
            return [flattened(each) for each in (*value["records"], *later)]
        if is_number(value) and kind in ("int", "double", "currency", "percent"):
            return Int32(value) if kind == "int" and isinstance(value, int) else Number(value)
        if not isinstance(value, str):
            return value
        if kind == "base64":
            # The record has only the address of its content.
            return binary(self._get(reply.link(value, "link to a file")).body)
        if kind == "datetime" and value.endswith("+0000"):
            return Moment(value.removesuffix("+0000").removesuffix(".000") + "Z")
        if kind == "time":
            return Clock(value.removesuffix("Z"))
        return Day(value) if kind == "date" else value

    def _data(self, path: str) -> Url:
        if self.endpoint is self._login:
            self._sign_in()
        return self.at(f"services/data/v{self._login.details['version']}/{path}")

    def _get(self, url: Url) -> Reply:
        try:
            return self._ask(url)
        except BadStatus as fault:
            if fault.reply.status != 401:
                raise
        # A long read can outlast its session.
        self._sign_in()
        return self._ask(url)

    def _ask(self, url: Url) -> Reply:
        """A wide object's fields do not fit in a URL, so they go in a composite request."""
        if len(url.target) <= _LONGEST_URL:
            return self.call("GET", url, _JSON)
        asked = {"compositeRequest": [{"method": "GET", "url": url.target, "referenceId": "one"}]}
        headers = {**_JSON, "Content-Type": "application/json"}
        reply = self.call("POST", self._data("composite"), headers, json_text(asked).encode())
        for answer in listed(self.object_in(reply), "compositeResponse"):
            body = json_text(answer.get("body")).encode()
            if (status := answer.get("httpStatusCode")) != 200:
                raise BadStatus(replace(reply, status=status, reason="", body=body[:2000]))
            return replace(reply, body=body)
        raise HttpFailure("The composite reply is empty.")

    def _sign_in(self) -> None:
        login = self._login
        self.endpoint = Endpoint(replace(login.url, target="/"))
        try:
            reply, instance, token = (
                self._as_app() if "client_id" in login.details else self._as_user()
            )
            if not (instance and token):
                raise HttpFailure("The reply to the sign-in holds no session.")
            url = replace(reply.link(str(instance), "instance"), target="/")
        finally:
            self.endpoint = login
        self.context.secrets.add(token)
        self.endpoint = Endpoint(url, {"Authorization": f"Bearer {token}"})

    def _as_app(self) -> tuple[Reply, Any, Any]:
        details = self._login.details
        form = {
            "grant_type": "client_credentials",
            "client_id": details["client_id"],
            "client_secret": details["secret"],
        }
        headers = {**_JSON, "Content-Type": "application/x-www-form-urlencoded"}
        reply = self._post("services/oauth2/token", headers, urlencode(form))
        body = self.object_in(reply)
        return reply, body.get("instance_url"), body.get("access_token")

    def _as_user(self) -> tuple[Reply, Any, Any]:
        details = self._login.details
        envelope = _LOGIN.format(escape(details["user"]), escape(details["secret"]))
        headers = {"Content-Type": "text/xml; charset=UTF-8", "SOAPAction": "login"}
        reply = self._post(f"services/Soap/u/{details['version']}", headers, envelope)
        try:
            root = etree.fromstring(reply.body, etree.XMLParser(resolve_entities=False))
        except etree.XMLSyntaxError:
            return reply, None, None
        return reply, root.findtext(".//{*}serverUrl"), root.findtext(".//{*}sessionId")

    def _post(self, path: str, headers: dict[str, str], body: str) -> Reply:
        """It is tried once: a wrong password is a 500, and repeats would lock the user out."""
        request = Request("POST", self.at(path), headers, body.encode())
        reply = self.http.send(request, follow_redirects=False)
        if reply.status != 200:
            said = re.search(rb"<faultstring>(.*?)</faultstring>", reply.body)
            fault = BadStatus(replace(reply, body=(said[1] if said else reply.body)[:1000]))
            raise self.failure(f"cannot sign in. {fault.message}", "SignInFailed")
        return reply


def _onward(reply: Reply, result: Document) -> Url | None:
    if result.get("done") is not False:
        return None
    if not result.get("nextRecordsUrl"):
        raise HttpFailure("The result is not done, and has no link to its next page.")
    return reply.link(result["nextRecordsUrl"], "link to the next page")


def _related_fields(query: str) -> list[str]:
    """Those that it selects, such as `Owner.Name`."""
    while (outer := re.sub(r"\([^()]*\)", " ", query)) != query:
        query = outer
    return re.findall(r"\w+(?:\.\w+)+", re.split(r"(?i)\bfrom\b", query)[0])
