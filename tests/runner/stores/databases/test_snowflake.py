"""Snowflake's own connector, against a server built from its protocol."""

from datetime import date
from decimal import Decimal

import jwt
import pyarrow as pa
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.stores.base import StoreContext
from runner.stores.tables import NoSuchTable, TableName
from tests.runner.stores.support import append, cancelling, declared, open_store, service, texts
from tests.support.snowflake import Snowflake, described, result
from tests.support.web import CLIENT_SECRET

LAST_SECOND = 253402300799
TABLE = TableName(None, "T")


def moments(**parts):
    types = {"epoch": pa.int64(), "fraction": pa.int32(), "timezone": pa.int32()}
    return pa.array([parts, None], pa.struct([(name, types[name]) for name in parts]))


def pair(value, kind=None):
    return pa.array([value, None], kind)


EVERY_TYPE = [
    (described("A", "fixed", 38, 10), pair(Decimal("9" * 38)), "9" * 28 + "." + "9" * 10),
    (described("B", "fixed", 9, 2), pair(-125, pa.int8()), "-1.25"),
    (described("C", "real"), pair(0.30000000000000004), "0.30000000000000004"),
    (described("D", "text", length=9), pair("日本🙂"), "日本🙂"),
    (described("E", "binary", length=9), pair(b"\0\xff"), "00ff"),
    (described("F", "boolean"), pair(True), "true"),
    (described("G", "date"), pair(date(1, 1, 1)), "0001-01-01"),
    (described("H", "time", 0, 9), pair(86399_999999900), "23:59:59.9999999"),
    (described("I", "timestamp_ntz", 0, 3), pair(-1), "1969-12-31 23:59:59.999"),
    (
        described("J", "timestamp_ntz", 0, 9),
        moments(epoch=LAST_SECOND, fraction=999999900),
        "9999-12-31 23:59:59.9999999",
    ),
    (
        described("K", "timestamp_tz", 0, 9, 16),
        moments(epoch=0, fraction=100, timezone=1440 - 210),
        "1969-12-31 20:30:00.0000001-03:30",
    ),
    (
        described("L", "timestamp_tz", 0, 3, 8),
        moments(epoch=1500, timezone=1440 + 60),
        "1970-01-01 01:00:01.5+01:00",
    ),
]
ROWS = [tuple(text for *_, text in EVERY_TYPE), (None,) * len(EVERY_TYPE)]
RESULT = result(*(each[:2] for each in EVERY_TYPE))


@pytest.fixture
def snowflake(web):
    return Snowflake(web)


def linked(snowflake, **properties):
    own = {"accountIdentifier": "org-acct", "user": "me", "password": "p", "database": "D"}
    return service("SnowflakeV2", **own | properties, host=snowflake.server.url)


def test_a_row_of_every_type_is_read_exact(snowflake):
    snowflake.answers['FROM "T"'] = RESULT
    with open_store(linked(snowflake)).read(TABLE) as rows:
        assert texts(rows) == ROWS


def test_the_connectors_own_rows_agree_as_far_as_their_digits_go(snowflake):
    """The layouts above are ours, so this shows that they are the ones which it expects."""
    snowflake.answers['FROM "T"'] = RESULT
    with open_store(linked(snowflake))._session() as session:
        theirs = session.dialect.fetch('SELECT * FROM "T"')[0]
    assert list(map(str, theirs[:2])) == list(ROWS[0][:2])
    assert list(map(str, theirs[7:])) == [
        "23:59:59.999999",
        "1969-12-31 23:59:59.999000",
        "9999-12-31 23:59:59.999999",
        "1969-12-31 20:30:00-03:30",
        "1970-01-01 01:00:01.500000+01:00",
    ]


def test_a_ninth_digit_of_a_second_fails_and_is_not_cut(snowflake):
    snowflake.answers["fine"] = result((described("AT", "time", 0, 9), pair(1)))
    with pytest.raises(Failure, match=r"'AT'.*seven digits"):
        open_store(linked(snowflake)).execute("SELECT fine")


def test_rows_are_bound_as_exact_text_in_the_scripts_transaction(snowflake):
    snowflake.answers["WHERE 1 = 0"] = RESULT
    names = [own["name"] for own, *_ in EVERY_TYPE]
    assert append(open_store(linked(snowflake)), TABLE, names, ROWS, "TRUNCATE TABLE T") == 2
    sent = [each for each in snowflake.statements if not each[0].startswith("SELECT")]
    order = [sql.split()[0].upper() for sql, _ in sent]
    assert list(dict.fromkeys(order)) == ["BEGIN", "TRUNCATE", "INSERT", "COMMIT"]
    bound = sent[order.index("INSERT")][1]
    assert [(str(first).lower(), second) for first, second in bound] == list(
        zip(*ROWS, strict=True)
    )


def test_a_query_passes_over_statements_that_only_give_a_status(snowflake):
    snowflake.answers["SELECT"] = RESULT
    with open_store(linked(snowflake)).query("USE SCHEMA s; SELECT * FROM t") as rows:
        assert texts(rows) == ROWS


def test_a_missing_table_is_named_after_its_upper_case_form_is_tried(snowflake):
    listed = [(described(n, "text", length=9), pa.array([v])) for n, v in ("AS", "BT")]
    snowflake.answers = {"information_schema": result(*listed), "1 = 0": "It does not exist."}
    with pytest.raises(NoSuchTable, match=r"Did you mean 'S\.T'"):
        open_store(linked(snowflake)).describe(TableName("x", "t"))
    assert any('"X"."T"' in sql for sql, _ in snowflake.statements)


def test_a_cancel_reaches_the_server(snowflake):
    snowflake.answers["slow"] = lambda: snowflake.cancelled.wait(60) and "SQL execution canceled"
    cancel = CancelToken()
    with cancelling(cancel, lambda: snowflake.statements), pytest.raises(Cancelled):
        open_store(linked(snowflake), cancel=cancel).execute("SELECT slow")
    assert snowflake.cancelled.is_set()


def test_sql_cannot_have_a_file_read(snowflake):
    store = open_store(linked(snowflake))
    with pytest.raises(Failure, match="PUT or GET"):
        store.execute("/* first */ put 'file:///a' @stage")
    assert snowflake.statements == []


def test_a_key_pair_signs_in(snowflake):
    key = rsa.generate_private_key(65537, 2048)
    locked = serialization.BestAvailableEncryption(b"opens it")
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    way = {"authenticationType": "KeyPair", "privateKey": pem.decode()}
    open_store(linked(snowflake, **way, privateKeyPassphrase="opens it")).test()
    claims = jwt.decode(snowflake.logins[0]["TOKEN"], key.public_key(), ["RS256"], leeway=600)
    assert claims["sub"] == "ORG-ACCT.ME"
    with pytest.raises(Failure, match="does not open it"):
        open_store(linked(snowflake, **way, privateKeyPassphrase="wrong")).test()


def test_a_service_principal_signs_in(snowflake, azure):
    way = {"clientId": "app", "clientSecret": CLIENT_SECRET, "tenantId": "tenant"}
    way |= {"authenticationType": "AADServicePrincipal", "scope": "api://snow/.default", "user": ""}
    store_type, document = declared(linked(snowflake, **way))
    context = StoreContext("Subject", CancelToken(), permissions=azure.permissions)
    store_type.open(document, context, None).test()
    assert snowflake.logins[0]["TOKEN"] == "app@api://snow/.default"
