"""The administrator's mail settings. Django's settings import this, so it imports little."""

import re
from dataclasses import dataclass, field

PORTS = {"starttls": 587, "tls": 465, "none": 25}
"""The usual one for each kind of security."""

PLAIN_ADDRESS = re.compile(
    r"[\w+'&#/=-]+(\.[\w+'&#/=-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*", re.ASCII
)
"""With no quotes, comments or encoded words, so that it means the same in any header."""


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    security: str
    sender: str
    user: str = ""
    password: str = field(default="", repr=False)
