"""Salesforce, a search service and XMLA, each from its maker's reference, on a `web` server."""

import base64
import json
import re
from urllib.parse import parse_qsl, unquote
from xml.sax.saxutils import escape, quoteattr

from tests.support.web import reply

PASSWORD = "the-password"
BASIC = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
_ROWSET = "urn:schemas-microsoft-com:xml-analysis:rowset"


def _soap(body, status=200):
    text = f'<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{body}'
    return reply(status, f"{text}</e:Body></e:Envelope>", Content_Type="text/xml")


def soap_fault(said):
    return _soap(
        f"<e:Fault><faultcode>e</faultcode><faultstring>{said}</faultstring></e:Fault>", 500
    )


class Salesforce:
    """It signs in on one origin, and has its data on another."""

    def __init__(self, web):
        self.login, self.instance = web.serve(), web.serve()
        self.objects, self.queries, self.session = {}, [], "first-session"
        self.login.on("/services/oauth2/token", self._token)
        self.login.on("/services/Soap/u/54.0", self._login)
        self.instance.otherwise = lambda handler: self._data(handler)(handler)

    def _token(self, handler):
        if dict(parse_qsl(handler.received.body.decode())).get("client_secret") != PASSWORD:
            return reply(400, {"error": "invalid_client"})(handler)
        return reply(200, {"access_token": self.session, "instance_url": self.instance.url})(
            handler
        )

    def _login(self, handler):
        if f"<password>{PASSWORD}&amp;token<" not in handler.received.body.decode():
            return soap_fault("INVALID_LOGIN")(handler)
        url = f"<serverUrl>{self.instance.url}/services/Soap/u/54.0/00D</serverUrl>"
        result = f"<result>{url}<sessionId>{self.session}</sessionId></result>"
        return _soap(f'<loginResponse xmlns="urn:p">{result}</loginResponse>')(handler)

    def _data(self, handler):
        if handler.headers["Authorization"] != f"Bearer {self.session}":
            return reply(401, [{"errorCode": "INVALID_SESSION_ID"}])
        if len(handler.path) > 16_384:
            return reply(414, "<h1>Bad Message 414</h1>")
        path, _, query = handler.path.removeprefix("/services/data/v54.0/").partition("?")
        if path == "composite":
            [asked] = handler.received.json["compositeRequest"]
            self.queries.append(("query", unquote(asked["url"].partition("/query?q=")[2])))
            answer = f'{{"body":{self._page(0)},"httpStatusCode":200,"referenceId":"one"}}'
            return reply(200, f'{{"compositeResponse":[{answer}]}}')
        if path == "sobjects":
            return reply(200, {"sobjects": [{"name": n, "queryable": True} for n in self.objects]})
        if path.endswith("/describe") and (found := self.objects.get(path.split("/")[1])):
            return reply(200, {"fields": [{"name": n, "type": t} for n, t in found[0].items()]})
        if path in ("query", "queryAll"):
            self.queries.append((path, unquote(query.removeprefix("q="))))
            return reply(200, self._page(0))
        if path.startswith("query/"):
            return reply(200, self._page(int(path.rpartition("-")[2])))
        return reply(200, b"\0\xff") if path.endswith("/Body") else reply(404, [])

    def _page(self, start):
        """Records are JSON text, so that their numbers stay as they are spelled."""
        query = self.queries[-1][1]
        records = self.objects[re.search(r"FROM (\w+)", query)[1]][1]
        if least := re.search(r"WHERE n >= (\d+)", query):
            records = [each for each in records if json.loads(each)["n"] >= int(least[1])]
        head = {"totalSize": len(records), "done": start + 100 >= len(records)}
        if not head["done"]:
            head["nextRecordsUrl"] = f"/services/data/v54.0/query/01g-{start + 100}"
        page = ",".join('{"attributes":{},' + each[1:] for each in records[start : start + 100])
        return f'{json.dumps(head)[:-1]},"records":[{page}]}}'


class Search:
    def __init__(self, web):
        self.server, self.indexes, self.refused = web.serve(), {}, set()
        self.server.otherwise = lambda handler: self._answer(handler)(handler)

    def _answer(self, handler):
        path, _, query = handler.path.partition("?")
        if handler.headers["api-key"] != PASSWORD or "api-version=" not in query:
            return reply(403)
        name, _, below = path.removeprefix("/indexes").strip("/").partition("/")
        if not name:
            return reply(200, {"value": [{"name": each} for each in self.indexes]})
        if name not in self.indexes:
            return reply(404, {"error": {"message": "No index with that name was found."}})
        fields, documents = self.indexes[name]
        if below == "docs":
            return reply(200, {"value": [{"@search.score": 1, **d} for d in documents.values()]})
        if not below:
            listed = [{"name": n, "type": t, "key": n == "id"} for n, t in fields.items()]
            return reply(200, {"fields": listed})
        results = []
        for each in handler.received.json["value"]:
            key, merges = each["id"], each.pop("@search.action") == "mergeOrUpload"
            if is_taken := key not in self.refused:
                documents[key] = (documents.get(key, {}) if merges else {}) | each
            said = None if is_taken else "The document is too large."
            results.append({"key": key, "status": is_taken, "errorMessage": said})
        return reply(200 if all(r["status"] for r in results) else 207, {"value": results[::-1]})


def rowset(columns, rows):
    """`columns` gives XML Schema's types by name. A cell that is None is left out."""
    schema = "".join(
        f'<xsd:element name="C{at}" sql:field={quoteattr(name)} type="xsd:{kind}"/>'
        for at, (name, kind) in enumerate(columns.items())
    )
    lines = (
        "".join(f"<C{at}>{escape(str(v))}</C{at}>" for at, v in enumerate(row) if v is not None)
        for row in rows
    )
    return _soap(
        f'<return><root xmlns="{_ROWSET}" xmlns:xsd="http://www.w3.org/2001/XMLSchema" '
        'xmlns:sql="urn:schemas-microsoft-com:xml-sql"><xsd:schema><xsd:complexType name="row">'
        f"<xsd:sequence>{schema}</xsd:sequence></xsd:complexType></xsd:schema>"
        f"{''.join(f'<row>{line}</row>' for line in lines)}</root></return>"
    )


class Xmla:
    def __init__(self, web):
        self.server, self.cubes = web.serve(), {}
        self.server.on("/sap/bw/xml/soap/xmla", lambda handler: self._answer(handler)(handler))

    def _answer(self, handler):
        asked = handler.received.body.decode()
        if handler.headers["Authorization"] != BASIC or "sap-client=001" not in handler.path:
            return reply(401)
        if "MDSCHEMA_CUBES" in asked:
            return rowset({"CUBE_NAME": "string"}, [[each] for each in self.cubes])
        name = re.search(r"FROM \[(\w+)\]", asked)[1]
        return self.cubes.get(name) or soap_fault(f"The cube {name} does not exist.")
