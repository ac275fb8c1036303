"""Linked services with a marked secret in each declared secret field, aimed at a closed port."""

import dataclasses
import re
from collections import defaultdict

from factories.definitions.errors import DefinitionError
from factories.definitions.views import LinkedService
from runner.catalog import CATALOG
from runner.stores.sign_in import SignIn
from tests.support import documents

# Valid base64, so that it passes for an account key and reaches the driver.
MARK = "PlantedSecret"
SECRET = f"{MARK}xyz"


def aimed_at(port, field):
    """A value that makes the type connect to our own closed port, if this field says where."""
    name = field.name.lower()
    if field.kind == "connection string":
        return None
    if re.search("ur[il]$|endpoint$|^domain$", name):
        return f"http://127.0.0.1:{port}/account" + (f"?sig={SECRET}" if field.is_secret else "")
    if field.is_secret:
        return SECRET
    return {
        **dict.fromkeys(("server", "host"), "127.0.0.1"),
        **dict.fromkeys(("port", "httpsportnumber"), port),
        **dict.fromkeys(("username", "user", "accesskeyid"), "u"),
        **dict.fromkeys(("database", "fileshare"), "data"),
        "clientid": "100" if field.required else None,
    }.get(name)


def own_forms(port):
    """For the types that take their port in another way, or need more to get as far as it."""
    here = f"127.0.0.1:{port}"
    login = f"Host=127.0.0.1;Port={port};UID=u;Password={SECRET}"
    return {
        "Oracle": {"server": f"tcps://{here}/d", "connectionString": f"{login};Sid=d"},
        "SnowflakeV2": {
            "host": f"http://{here}",
            "connectionString": f"jdbc:snowflake://http://{here}/?user=u&password={SECRET}",
        },
        "MongoDbV2": {"connectionString": f"mongodb://u:{SECRET}@{here}/d"},
        "SapBW": {"server": f"http://{here}"},
        "Sybase": {"encrypt": False},
        "AmazonS3Compatible": {"forcePathStyle": True},
        "FileServer": {"host": f"\\\\{here}\\share", "userId": "u"},
    }


def planted_services(port):
    """For each type: a service for each connection string, and each secret field in both forms."""
    endpoints = ";".join(
        f"{each}Endpoint=http://127.0.0.1:{port}/account" for each in ("Blob", "Table", "File")
    )
    strings = [
        f"Server=127.0.0.1,{port};Database=d;User ID=u;Password={SECRET};Connect Timeout=1",
        f"Host=127.0.0.1;Port={port};Database=d;UID=u;Password={SECRET}",
        f"AccountName=account;AccountKey={SECRET};{endpoints}",
        f"Password={SECRET};oops;",
    ]
    for declaration in CATALOG.describing(LinkedService):
        fields = declaration.settings.fields()
        plain = {
            f.name: aimed_at(port, f) for f in fields if f.support == "honoured" and not f.is_secret
        }
        plain = {name: value for name, value in plain.items() if value}
        if "server" in plain and "port" not in plain:
            plain |= {"server": f"127.0.0.1,{port}", "connectTimeout": 1}
        own = own_forms(port).get(declaration.names[0], {})
        own_string = own.pop("connectionString", None)
        plain |= own
        second_port = {key: port for key in plain if key == "httpsPortNumber"}
        # Fields that lead to the same end, as those of another way to sign in do, share a service.
        alike = defaultdict(dict)
        for field in fields:
            if field.kind == "connection string":
                for text in filter(None, [*strings, own_string]):
                    yield declaration, second_port | {field.name: text}
            elif field.is_secret:
                one = {field.name: aimed_at(port, field)}
                alike[str(_outcome(declaration, plain | one))] |= one
        for secrets in alike.values():
            secure = {
                name: {"type": "SecureString", "value": each} for name, each in secrets.items()
            }
            yield declaration, plain | secrets
            yield declaration, plain | secure


def destination(declaration, settings):
    """All that says where it would connect, as text. None if it would not. Nothing connects."""
    outcome = _outcome(declaration, settings)
    return None if isinstance(outcome, DefinitionError) else outcome


def _outcome(declaration, settings):
    service = LinkedService.of(documents.service("S", declaration.names[0], **settings))
    try:
        read = declaration.read(service)
        target = read.target() if isinstance(read, SignIn) else getattr(read, "url", None)
    except DefinitionError as error:
        return error
    return target and _spelled(target)


def _spelled(value):
    if dataclasses.is_dataclass(value):
        value = tuple(getattr(value, each.name) for each in dataclasses.fields(value))
    return " ".join(map(_spelled, value)) if isinstance(value, tuple) else str(value)
