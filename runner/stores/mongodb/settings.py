"""The properties of MongoDB's linked services."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from factories.definitions.errors import Unsupported, did_you_mean
from factories.definitions.fields import choice, flag, integer, no_effect, text
from runner.stores.sign_in import SignIn, connection_string, secret

_URI = (
    r"(?P<scheme>mongodb(?:\+srv)?)://(?:(?P<user>[^:/@]*)(?::(?P<password>[^?]*))?@)?"
    r"(?P<hosts>[^/?@]+)(?:/(?P<database>[^?]*))?(?:\?(?P<options>.*))?"
)
_HOST = r"(?P<name>[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?"
_PASSED = (
    *("ssl", "tls", "tlsinsecure", "tlsallowinvalidcertificates", "tlsallowinvalidhostnames"),
    *("authsource", "authmechanism", "replicaset", "directconnection", "loadbalanced"),
    *("readpreference", "readpreferencetags", "maxstalenessseconds", "readconcernlevel"),
    *("w", "journal", "wtimeoutms", "retrywrites", "retryreads", "appname"),
)
_WITHOUT_EFFECT = (
    *("connecttimeoutms", "sockettimeoutms", "serverselectiontimeoutms", "maxidletimems"),
    *("maxpoolsize", "minpoolsize", "waitqueuetimeoutms", "compressors", "uuidrepresentation"),
)
# The others would sign in with this machine's own files or cloud identity.
_MECHANISMS = ("SCRAM-SHA-1", "SCRAM-SHA-256", "PLAIN", "DEFAULT")


@dataclass(frozen=True, repr=False, eq=False)
class MongoTarget:
    uri: str
    """With only what is allowed, and no user."""
    hosts: tuple[str, ...]
    database: str
    sign_in: dict[str, Any]


class MongoSettings(SignIn):
    connection_string = connection_string("Such as mongodb://user:password@host:27017/?tls=true.")
    database = text("database", "The database.").optional().also("databaseName")
    server = text("server", "In the older types, in place of a connection string.").optional()
    port = integer("port", "With 'server'.", least=1, most=65535).default(27017)
    kind = choice("authenticationType", "With 'server'.", "Basic", "Anonymous").optional()
    user = text("username", "With 'server'.").optional()
    password = secret("password", "The user's password.")
    auth_source = text("authSource", "The database that knows the user.").optional()
    uses_tls = flag("enableSsl", "With 'server': whether to use TLS.").default(False)
    trusts_any = flag("allowSelfSignedServerCert", "Turns off the certificate's check.").default(
        False
    )
    driver_version = no_effect("driverVersion", "One driver reaches all.")
    is_recent = no_effect("isServerVersionAbove32", "The server says which version it is.")

    def target(self) -> MongoTarget:
        if self.server and not self.connection_string:
            return self._older(self.server)
        node = self.node.get("connectionString")
        found = re.fullmatch(_URI, self.usable(self.connection_string, "connection string").strip())
        if not found:
            raise node.error(
                "The connection string must be like mongodb://user:password@host:27017/?tls=true."
            )
        hosts, options = self._hosts(found["hosts"]), self._options(found["options"] or "")
        own = unquote(found["database"] or "")
        sign_in = {}
        if found["user"]:
            password = self.usable(self.password or unquote(found["password"] or ""), "password")
            sign_in = {"username": unquote(found["user"]), "password": password}
        uri = f"{found['scheme']}://{found['hosts']}/{found['database'] or ''}?{options}"
        return MongoTarget(uri.rstrip("?"), hosts, self._database(own), sign_in)

    def _older(self, server: str) -> MongoTarget:
        database, sign_in = self._database(""), {}
        if self.kind == "Basic" or (self.user and not self.kind):
            sign_in = {
                "username": self.node.get("username").text(),
                "password": self.usable(self.password, "password"),
                "authSource": self.auth_source or database,
            }
        address = f"{server.strip()}:{self.port}"
        options = "?tls=true" + "&tlsAllowInvalidCertificates=true" * self.trusts_any
        uri = f"mongodb://{address}/{options * self.uses_tls}"
        return MongoTarget(uri, self._hosts(address), database, sign_in)

    def _database(self, in_uri: str) -> str:
        if not (name := self.database or in_uri):
            raise self.node.error("No database is named. Set 'database'.")
        return name

    def _hosts(self, written: str) -> tuple[str, ...]:
        found = [re.fullmatch(_HOST, each) for each in written.split(",")]
        names = tuple(each["name"].strip("[]") for each in found if each)
        # The driver takes such a name for a socket's file.
        if len(names) < len(found) or any(name.lower().endswith(".sock") for name in names):
            raise self.node.error("Each host must be a name or an address, with or without a port.")
        return names

    def _options(self, written: str) -> str:
        place, kept = self.node.get("connectionString").place, []
        for pair in filter(None, re.split("[&;]", written)):
            name, _, value = pair.partition("=")
            key, value = name.lower(), unquote(value)
            if key == "authmechanism" and value.upper() not in _MECHANISMS:
                raise self.lacks(value, "Use a user and a password")
            if key == "w" and not value.strip(" +-0"):
                raise Unsupported(place, "w=0", "A write that fails would go unseen.")
            if key in _PASSED:
                kept.append(pair)
            elif key not in _WITHOUT_EFFECT:
                advice = did_you_mean(key, _PASSED).strip()
                raise Unsupported(place, f"the connection string option '{name}'", advice)
        return "&".join(kept)
