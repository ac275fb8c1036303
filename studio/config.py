"""Reading the server's configuration from the environment."""

import os
import re
from dataclasses import dataclass, field
from datetime import timedelta
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ImproperlyConfigured

from factories.environments.checking import ENVIRONMENT_NAME, ENVIRONMENT_NAME_RULE
from factories.environments.environment import LOCAL
from runner.outbound.permissions import AZURE_AUTHORITY, Permissions, ServicePrincipal
from studio.home_files import DATABASE_FILE

if TYPE_CHECKING:
    from runner.monitoring.alerts.mail_server import MailServer

OWN_API = "studio.api.own_calls.answer"

_ENGINES = ("django.db.backends.postgresql", "mssql")


def sqlite_database(file: Path, *, durable: bool = True) -> dict[str, Any]:
    synchronous = "FULL" if durable else "OFF"
    # Each thread has a connection, whose own cache would grow to 2 MB beside the system's.
    pragmas = ("journal_mode=WAL", f"synchronous={synchronous}", "cache_size=-400")
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": file,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "init_command": "; ".join(f"PRAGMA {each}" for each in pragmas),
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }


def database(home: Path) -> dict[str, Any]:
    url = os.environ.get("HEADRACE_DATABASE_URL")
    if not url:
        return sqlite_database(home / DATABASE_FILE)
    import environ

    config: dict[str, Any] = environ.Env.db_url_config(url)
    if config.get("ENGINE") not in _ENGINES:
        raise ImproperlyConfigured(
            "HEADRACE_DATABASE_URL must start with postgresql:// or mssql://. "
            "Leave it unset for SQLite in the home folder."
        )
    is_mssql = config["ENGINE"] == "mssql"
    options = {"python_driver": "mssql_python"} if is_mssql else {"connect_timeout": 10}
    config["OPTIONS"] = {**options, **config.get("OPTIONS", {})}
    return {**config, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}


def flag(variable: str) -> bool:
    value = os.environ.get(variable, "").strip().lower()
    if value not in ("", "0", "false", "1", "true"):
        raise ImproperlyConfigured(f"{variable} must be true or false, not '{value}'.")
    return value in ("1", "true")


def count(variable: str, default: int) -> int:
    value = os.environ.get(variable, "").strip() or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{variable} must be a whole number from 1, not '{value}'.")
    return int(value)


def listed(variable: str, separator: str = ",") -> list[str]:
    return [item.strip() for item in os.environ.get(variable, "").split(separator) if item.strip()]


def worker_threads() -> int:
    return count("HEADRACE_WORKER_THREADS", 8)


def lease_length() -> timedelta:
    seconds = count("HEADRACE_LEASE_SECONDS", 30)
    if not 2 <= seconds <= 3600:
        raise ImproperlyConfigured(f"HEADRACE_LEASE_SECONDS must be 2 to 3600, not {seconds}.")
    return timedelta(seconds=seconds)


def environment_name() -> str:
    name = os.environ.get("HEADRACE_ENV", "").strip()
    if name and not ENVIRONMENT_NAME.fullmatch(name):
        raise ImproperlyConfigured(f"HEADRACE_ENV: {ENVIRONMENT_NAME_RULE}")
    if name == LOCAL or (name and flag("HEADRACE_LOCAL")):
        raise ImproperlyConfigured("For local mode, set HEADRACE_LOCAL and no HEADRACE_ENV.")
    return name


def origin(variable: str) -> str:
    value = os.environ.get(variable, "").strip().rstrip("/")
    if value and not re.fullmatch(r"https?://[\w.:\[\]-]+", value):
        raise ImproperlyConfigured(f"{variable} must be like https://adf.example, with no path.")
    return value


def permissions() -> Permissions:
    authority = origin("HEADRACE_AZURE_AUTHORITY_HOST") or AZURE_AUTHORITY
    if not authority.startswith("https:"):
        raise ImproperlyConfigured("HEADRACE_AZURE_AUTHORITY_HOST must start with https://.")
    return Permissions(
        custom_activity=flag("HEADRACE_ALLOW_CUSTOM_ACTIVITY"),
        machine_identity=flag("HEADRACE_ALLOW_MACHINE_IDENTITY"),
        principal=_service_principal(),
        authority=authority,
        token_hosts=_host_patterns("HEADRACE_TOKEN_HOSTS"),
        ca_file=_ca_file("HEADRACE_CA_FILE"),
    )


def _service_principal() -> ServicePrincipal | None:
    names = ("HEADRACE_AZURE_TENANT_ID", "HEADRACE_AZURE_CLIENT_ID", "HEADRACE_AZURE_CLIENT_SECRET")
    tenant, client_id, secret = values = [os.environ.get(name, "").strip() for name in names]
    if any(values) and not all(values):
        raise ImproperlyConfigured(f"A service principal needs {names[values.index('')]} too.")
    return ServicePrincipal(tenant, client_id, secret) if tenant else None


def _host_patterns(variable: str) -> tuple[str, ...]:
    for pattern in listed(variable):
        if not re.fullmatch(r"(\*\.)?[\w-]+(\.[\w-]+)*", pattern, re.ASCII):
            raise ImproperlyConfigured(
                f"{variable} takes hosts such as api.example or *.example, not '{pattern}'."
            )
    return tuple(pattern.lower() for pattern in listed(variable))


def _ca_file(variable: str) -> Path | None:
    if not os.environ.get(variable):
        return None
    import ssl

    file = Path(os.environ[variable]).expanduser().resolve()
    try:
        ssl.create_default_context(cafile=file)
    except OSError:
        raise ImproperlyConfigured(f"{variable}: {file} is not a PEM certificate file.") from None
    return file


@dataclass(frozen=True)
class IdentityProvider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name_claim: str
    label: str


def identity_provider() -> IdentityProvider | None:
    def setting(name: str) -> str:
        return os.environ.get(f"HEADRACE_OIDC_{name}", "").strip()

    needed = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
    if not any(map(setting, needed)):
        return None
    for name in (each for each in needed if not setting(each)):
        raise ImproperlyConfigured(f"OpenID Connect needs HEADRACE_OIDC_{name} too.")
    if not re.match(r"https://|http://(localhost|127\.0\.0\.1)(:\d+)?(/|$)", setting("ISSUER")):
        raise ImproperlyConfigured("HEADRACE_OIDC_ISSUER must start with https://.")
    if find_spec("authlib") is None:
        raise ImproperlyConfigured('OpenID Connect needs: pip install "headrace[oidc]"')
    issuer, client_id, secret = map(setting, needed)
    label = setting("LABEL") or "single sign-on"
    return IdentityProvider(issuer, client_id, secret, setting("NAME_CLAIM") or "email", label)


def mail_server() -> "MailServer | None":
    host, sender, user = (
        os.environ.get(name, "").strip()
        for name in ("HEADRACE_SMTP_HOST", "HEADRACE_MAIL_FROM", "HEADRACE_SMTP_USER")
    )
    password = os.environ.get("HEADRACE_SMTP_PASSWORD", "")
    if not (host or sender or user or password):
        return None
    from runner.monitoring.alerts.mail_server import PLAIN_ADDRESS, PORTS, MailServer

    security = os.environ.get("HEADRACE_SMTP_SECURITY", "").strip().lower() or "starttls"
    faults = {
        "HEADRACE_SMTP_HOST must be a host such as smtp.example, with no port.": not re.fullmatch(
            r"[\w.-]+|[0-9a-fA-F]*(:[0-9a-fA-F]*){2,7}", host
        ),
        "HEADRACE_MAIL_FROM must be an address such as headrace@example.com.": (
            not PLAIN_ADDRESS.fullmatch(sender)
        ),
        "HEADRACE_SMTP_SECURITY must be starttls, tls or none.": security not in PORTS,
        "Set both HEADRACE_SMTP_USER and HEADRACE_SMTP_PASSWORD, or neither.": (
            bool(user) != bool(password)
        ),
        "HEADRACE_SMTP_USER and HEADRACE_SMTP_PASSWORD must be ASCII.": (
            not (user + password).isascii()
        ),
        "HEADRACE_SMTP_SECURITY is none, which would send the password in the clear.": (
            bool(password) and security == "none"
        ),
    }
    for message in filter(faults.get, faults):
        raise ImproperlyConfigured(message)
    port = count("HEADRACE_SMTP_PORT", PORTS[security])
    if port >= 2**16:
        raise ImproperlyConfigured(f"HEADRACE_SMTP_PORT must be below 65536, not {port}.")
    return MailServer(host.lower(), port, security, sender, user, password)


def networks(variable: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(item, strict=False) for item in listed(variable)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{variable}: {error}.") from None
