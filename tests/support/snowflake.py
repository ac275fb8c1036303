"""A server that speaks Snowflake's protocol to its connector, and answers as a test tells it."""

import base64
import gzip
import json
import threading
from uuid import uuid4

import pyarrow as pa

from tests.support.web import reply

SESSION_ID = 4711
_SELECT, _INSERT = 0x1000, 0x3100


def described(name, kind, precision=None, scale=None, length=None):
    sizes = {"precision": precision, "scale": scale, "length": length, "byteLength": length}
    return {"name": name, "type": kind, "nullable": True, **sizes}


def result(*columns):
    """Each is a description and its values, as the server lays them out."""
    fields = [
        pa.field(
            own["name"],
            values.type,
            metadata={"logicalType": own["type"].upper()}
            | {key: str(own[key] or 0) for key in ("precision", "scale", "byteLength")}
            | {"charLength": str(own["length"] or 0)},
        )
        for own, values in columns
    ]
    batch = pa.record_batch([values for _, values in columns], schema=pa.schema(fields))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as stream:
        stream.write_batch(batch)
    return {
        "rowtype": [own for own, _ in columns],
        "rowsetBase64": base64.b64encode(sink.getvalue()).decode(),
        "queryResultFormat": "arrow",
        "total": len(batch),
        "returned": len(batch),
        "statementTypeId": _SELECT,
    }


def _one_value(name, kind, value, statement_type):
    return {
        "rowtype": [described(name, kind, 19, 0, 99)],
        "rowset": [[str(value)]],
        "queryResultFormat": "json",
        "total": 1,
        "returned": 1,
        "statementTypeId": statement_type,
    }


class Snowflake:
    def __init__(self, web):
        self.server = web.serve()
        self.server.otherwise = self._answer
        self.logins, self.statements = [], []
        self.answers = {}
        """For a part of a statement: its result, the message of its error, or a function."""
        self.cancelled = threading.Event()

    def _answer(self, handler):
        body = handler.received.body
        sent = json.loads((gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body) or "{}")
        answer = {"success": True, "data": {}}
        if "login-request" in handler.path:
            self.logins.append(sent["data"])
            answer["data"] = {
                "token": "session",
                "masterToken": "master",
                "sessionId": SESSION_ID,
                "validityInSeconds": 3600,
                "masterValidityInSeconds": 3600,
                "parameters": [{"name": "AUTOCOMMIT", "value": True}],
                "sessionInfo": {},
            }
        elif "query-request" in handler.path:
            data = self._run(sent)
            answer["data"] = {"queryId": str(uuid4())}
            if isinstance(data, str):
                answer |= {"success": False, "message": data, "code": "002003"}
                answer["data"]["sqlState"] = "42S02"
            else:
                answer["data"] |= data
        reply(200, answer, Content_Type="application/json")(handler)

    def _run(self, sent):
        sql, bound = sent["sqlText"], [each["value"] for each in sent.get("bindings", {}).values()]
        if not sent.get("describeOnly"):
            self.statements.append((sql, bound))
        if f"SYSTEM$CANCEL_ALL_QUERIES({SESSION_ID})" in sql:
            self.cancelled.set()
        for part, answer in self.answers.items():
            if part in sql:
                return answer() if callable(answer) else answer
        if sql.startswith("INSERT"):
            count = len(bound[0]) if bound and isinstance(bound[0], list) else 1
            inserted = _one_value("number of rows inserted", "fixed", count, _INSERT)
            return inserted | {"arrayBindSupported": True, "stats": {"numRowsInserted": count}}
        return _one_value("status", "text", "Statement executed successfully.", 0x5100)
