"""A URL, read once, so that the host that is checked is the host that is called."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, unquote_plus, urljoin

from factories.definitions.connection_strings import MASK

_PORTS = {"http": 80, "https": 443}
# Parsers disagree about the host of a URL with a user, a backslash or an escape in it.
_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
    r"(?P<target>[/?][^#]*)?(?:#.*)?",
    re.IGNORECASE,
)
# Under a plain name, a short value is more likely data, such as a currency's code.
_SECRET_PAIR = re.compile(
    r"(sig|[^=]*(signature|(api|subscription).?key|access.?token|secret|password))=.+"
    r"|(code|key|token)=.{16,}",
    re.IGNORECASE,
)


def is_secret_pair(pair: str) -> bool:
    return bool(_SECRET_PAIR.fullmatch(pair))


@dataclass(frozen=True)
class Url:
    scheme: str
    host: str
    """In lower case and ASCII, with no brackets."""
    port: int
    target: str = field(repr=False)
    """The path and query, as they are sent."""

    @classmethod
    def parse(cls, text: str) -> "Url":
        """Raises ValueError, which never quotes the text: it may hold a signature."""
        text = text.strip()
        if re.search(r"[\x00-\x1f\x7f]", text):
            raise ValueError("The URL holds a line break or another control character.")
        if re.match(r"\w+://[^/?#]*@", text):
            raise ValueError("The URL holds a user name. Use Basic authentication instead.")
        match = _URL.fullmatch(text)
        if not match or not 0 < int(match["port"] or 1) < 2**16:
            raise ValueError("The URL must be like https://host/path, or start with http://.")
        try:
            host = match["host"].strip("[]").encode("idna").decode().lower()
        except UnicodeError:
            raise ValueError("The URL's host is not a valid name.") from None
        # Escapes stay as they are written, because signatures are computed over them.
        target = re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", match["target"] or "")
        target = quote(target, safe="%/?:@!$&'()*+,;=[]")
        scheme = match["scheme"].lower()
        port = int(match["port"] or _PORTS[scheme])
        return cls(scheme, host, port, target if target.startswith("/") else f"/{target}")

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        """All that a message may show: a chat service's webhook has its secret in the path."""
        return f"{self.scheme}://{self.authority}"

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def whole(self) -> str:
        return self.origin + self.target

    def join(self, location: str) -> "Url":
        return Url.parse(urljoin(self.whole, location.strip()))

    def secrets(self) -> set[str]:
        pairs = self.target.partition("?")[2].split("&")
        values = [pair.partition("=")[2] for pair in pairs if is_secret_pair(pair)]
        spellings = {each for v in values for each in (v, unquote(v), unquote_plus(v))}
        return spellings - {"", MASK}

    def is_under(self, domain: str) -> bool:
        return self.host.endswith(f".{domain}")
