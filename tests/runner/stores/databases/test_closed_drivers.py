"""The databases that no test can start: our settings and types, against their drivers."""

import datetime
import socket
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import oracledb
import pyarrow as pa
import pytest
import sqlglot

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.rows.canonical import from_text, to_text
from runner.rows.columns import LogicalType as T
from runner.stores.base import StoreContext
from runner.stores.db2 import terms as db2
from runner.stores.dbapi.values import array_of
from runner.stores.exactness import Unfit
from runner.stores.hana import terms as hana
from runner.stores.oracle.columns import column_of
from runner.stores.oracle.dialect import Oracle
from runner.stores.teradata import terms as teradata
from tests.runner.stores.support import declared, open_store, service, settings_of

LOGIN = {"username": "me", "password": "p"}
NUMBER = "-" + "9" * 38 + "0" * 20


def target(type_name, **properties):
    return settings_of(service(type_name, **properties, **LOGIN)).verified().target()


def oracle(warn=print):
    own = target("Oracle", server="tcps://db.test:2484/sales")
    return Oracle(own, StoreContext("Subject", CancelToken(), warn=warn))


def oracle_column(kind, precision=None, scale=None, *, null_ok=True):
    facts = {"name": "V", "type_code": getattr(oracledb, f"DB_TYPE_{kind}"), "display_size": 9}
    facts |= {"precision": precision, "scale": scale, "null_ok": null_ok}
    assert all(hasattr(oracledb.FetchInfo, each) for each in facts)
    return column_of(SimpleNamespace(**facts))


def read(column, value):
    return to_text(column, array_of(column, [None, value])).to_pylist()[1]


@pytest.mark.parametrize("name", ["Oracle", "Sybase", "SapHana", "Teradata", "Db2"])
def test_the_driver_takes_our_settings_and_reaches_for_the_server(
    request, name, closed_port, odbc_drivers
):
    own = {"server": f"127.0.0.1:{closed_port}", "database": "d"}
    if name == "Oracle":
        own = {"server": f"tcps://127.0.0.1:{closed_port}/d"}
    if name == "Sybase":
        own["encrypt"] = False
    if name == "Teradata":
        # It takes two ports, which must differ.
        held = socket.socket()
        request.addfinalizer(held.close)
        held.bind(("127.0.0.1", 0))
        own["httpsPortNumber"] = held.getsockname()[1]
    driver = declared(service(name))[0].driver
    pytest.importorskip(driver.module, reason=f"it is large or proprietary: {driver.extra}")
    unreachable = r"(?i)cannot connect.*(refused|unavailable|SQL30081N)"
    with pytest.raises(Failure, match=unreachable) as raised:
        open_store(service(name, **own, **LOGIN)).test()
    assert raised.value.code == "SqlFailedToConnect"


def test_oracles_driver_reads_our_descriptor_and_checks_the_certificate():
    given = oracle().parameters()
    assert (given.protocol, given.host, given.port) == ("tcps", "db.test", 2484)
    assert (given.service_name, given.wallet_location) == ("sales", None)
    assert given.ssl_server_dn_match


@pytest.mark.parametrize(
    ("described", "given", "text"),
    [
        (("NUMBER", 0, -127), Decimal("-" + "9" * 38 + "E+20"), NUMBER),
        (("NUMBER", 38, 38), Decimal("1E-38"), "0." + "0" * 37 + "1"),
        (("NUMBER", 5, -2), Decimal("1.2E+3"), "1200"),
        (("DATE",), datetime.datetime.fromisoformat("0001-01-01"), "0001-01-01 00:00:00"),
        (("TIMESTAMP", 0, 9), "9999-12-31 23:59:59.999999900", "9999-12-31 23:59:59.9999999"),
        (
            ("TIMESTAMP_TZ", 0, 6),
            "2024-03-05 14:00:00.000000000-03:30",
            "2024-03-05 14:00:00-03:30",
        ),
        (("BLOB",), b"\0\xff", "00ff"),
    ],
)
def test_oracles_values_are_read_whole(described, given, text):
    column = oracle_column(*described)
    assert read(column, given) == text
    cast = oracle().exact(column, '"V"')
    assert bool(cast) is isinstance(given, str)
    sqlglot.parse_one(f"SELECT {cast or 1} FROM t", "oracle")


def test_a_number_is_never_taken_from_a_float():
    with pytest.raises(Failure, match="as a float"):
        read(oracle_column("NUMBER"), 0.1)


def test_oracle_is_given_times_in_the_format_that_its_marker_states():
    column = oracle_column("TIMESTAMP_TZ", 0, 9)
    given = ["2024-03-05 14:00:00-03:30", "2024-03-05 14:00:00.1234567+00:00", None]
    bound = oracle().bound(column, from_text(column, pa.array(given)))
    assert bound == ["2024-03-05 14:00:00.0-03:30", *given[1:]]
    assert oracle().marker(column, 2) == "TO_TIMESTAMP_TZ(:2, 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM')"


def test_what_oracle_would_change_is_refused_or_told():
    said = []
    dialect = oracle(said.append)
    dialect.check(oracle_column("NUMBER"), pa.array([NUMBER, None]))
    for column, value in (
        (oracle_column("NUMBER"), "0." + "1" * 39),
        (oracle_column("NUMBER", 5, -127), "123"),
        (oracle_column("VARCHAR", null_ok=False), ""),
    ):
        with pytest.raises(Unfit):
            dialect.check(column, pa.array([value]))
    dialect.bound(oracle_column("VARCHAR"), pa.array(["a", ""]))
    assert "the empty values of 'V' became NULL" in said[0]


def test_hana_checks_certificates_and_reads_seven_digits():
    options = hana.connect_options(target("SapHana", server="h"), Path("ca.pem"))
    assert options["sslTrustStore"] == "ca.pem"
    assert (options["encrypt"], options["sslValidateCertificate"]) == (True, True)
    moment = hana.column_of(("V", 16, 27, 27, 27, 7, True))
    assert "FF7" in hana.whole_timestamp(moment, "V")
    assert read(hana.column_of(("V", 5, 0, 0, 34, 32767, True)), Decimal("1E-40"))[-3:] == "001"
    assert read(hana.column_of(("V", 27, 0, 0, 0, 0, True)), memoryview(b"\xff")) == "ff"


def test_teradata_checks_certificates_keeps_offsets_and_reads_no_files():
    options = teradata.connect_options(target("Teradata", server="h"), Path("ca.pem"))
    assert (options["sslmode"], options["sslca"]) == ("VERIFY-FULL", "ca.pem")
    zoned = teradata.column_of(
        ("V", datetime.datetime, None, 0, 32, 6, True), "TIMESTAMP WITH TIME ZONE"
    )
    text = "2024-03-05 14:00:00.5-03:30"
    assert read(zoned, datetime.datetime.fromisoformat(text)) == text
    with pytest.raises(Failure, match="teradata_read_csv"):
        teradata.refuse_escapes("{fn teradata_read_csv(a.csv)} INSERT INTO t (?)", "Subject")


def test_db2_checks_certificates_and_keeps_a_decfloat_as_text():
    usual, clear = (
        db2.connection_string(target("Db2", server="h:7", database="d", **own), Path("ca.pem"))
        for own in ({}, {"encrypt": False})
    )
    assert "SECURITY=SSL;SSLCLIENTHOSTNAMEVALIDATION=Basic;SSLSERVERCERTIFICATE=ca.pem;" in usual
    assert "SSL" not in clear
    assert [db2.column_of("V", "real", digits, 0).type for digits in (15, 34)] == [
        T.DOUBLE,
        T.STRING,
    ]
