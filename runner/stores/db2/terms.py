"""Our settings and types in the terms of ibm_db, which few machines can load."""

from pathlib import Path

from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi.settings import Target
from runner.stores.dbapi.values import decimal_column

_LOGICAL = {
    "int": T.INT32,
    "bigint": T.INT64,
    "real": T.DOUBLE,
    "boolean": T.BOOLEAN,
    "blob": T.BYTES,
    "date": T.DATE,
    "time": T.TIME,
    "timestamp": T.DATE_TIME,
}
_DECFLOAT_DIGITS = (16, 34)


def connection_string(target: Target, ca_file: Path | None) -> str:
    is_tls = bool(target.options["tls"])
    pairs = {
        "DATABASE": target.database,
        "HOSTNAME": target.host,
        "PORT": target.port,
        "PROTOCOL": "TCPIP",
        "UID": target.user,
        "PWD": target.password,
        "CONNECTTIMEOUT": target.connect_timeout,
        # The driver sets the schema from this, or else from a user name that is given apart.
        "CURRENTSCHEMA": target.options["schema"] or target.user.upper(),
        "CURRENTPACKAGESET": target.options["packages"],
        "SECURITY": "SSL" * is_tls,
        "SSLCLIENTHOSTNAMEVALIDATION": "Basic" * is_tls,
        # Without it, the driver trusts one authority only: DigiCert's Global Root.
        "SSLSERVERCERTIFICATE": is_tls and ca_file,
    }
    return "".join(f"{key}={value};" for key, value in pairs.items() if value)


def column_of(name: str, kind: str, precision: int, scale: int) -> Column:
    """`kind` is the answer of `ibm_db.field_type`."""
    if kind == "real" and precision in _DECFLOAT_DIGITS:
        # It has more digits than a Double, and may be NaN.
        return Column(name, T.STRING, "decfloat")
    if kind == "decimal":
        return decimal_column(name, precision, scale)
    logical = _LOGICAL.get(kind, T.STRING)
    return Column(name, logical, kind, scale=scale if logical is T.DATE_TIME else None)
