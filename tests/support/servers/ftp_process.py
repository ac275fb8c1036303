"""pyftpdlib on the folder `files`. Each user but `me` meets a server with a quirk."""

import sys

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import TLS_FTPHandler
from pyftpdlib.servers import FTPServer


class Handler(TLS_FTPHandler):  # type: ignore[misc]
    def on_login(self, user: str) -> None:
        if user == "behind-a-router":
            self.masquerade_address = "192.0.2.1"

    def ftp_PASS(self, line: str) -> None:  # noqa: N802
        if self.username == "one-at-a-time" and any(
            getattr(other, "authenticated", False) and other.username == self.username
            for other in self.ioloop.socket_map.values()
        ):
            self.respond("421 Too many connections.")
        else:
            super().ftp_PASS(line)

    def ftp_RETR(self, file: str) -> None:  # noqa: N802
        if self.username == "cut-short":
            self.push_dtp_data(b"only this", cmd="RETR")
        else:
            super().ftp_RETR(file)


if __name__ == "__main__":
    host, port, Handler.certfile, password = sys.argv[1:]
    Handler.authorizer, Handler.auth_failed_timeout = DummyAuthorizer(), 0
    for name in ("me", "behind-a-router", "one-at-a-time", "cut-short"):
        Handler.authorizer.add_user(name, password, "files", perm="elrdmw")
    FTPServer((host, int(port)), Handler).serve_forever()
