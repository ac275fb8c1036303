"""One signed-in FTP connection, and the pool of them."""

import errno
import ftplib
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from runner.errors import Failure
from runner.outbound.tls import new_context
from runner.stores.base import StoreContext
from runner.stores.ftp.settings import FtpTarget
from runner.stores.remote.server import SILENCE_SECONDS, dial

_WAIT_FOR_A_LINE_SECONDS = 3600


class Line(ftplib.FTP):
    """ftplib's own TLS class has no implicit mode, and does not resume the session for data."""

    sock: socket.socket

    def __init__(self, target: FtpTarget, tls: ssl.SSLContext | None) -> None:
        super().__init__(timeout=SILENCE_SECONDS)
        # Data then comes from the address that was checked, whichever one PASV names.
        self.trust_server_pasv_ipv4_address = False
        self._target, self._tls = target, tls
        self.has_mlsd = True
        self.home = "/"

    def sign_in(self) -> None:
        target = self._target
        self._use(dial(target.host, target.port), secure=target.starts_with_tls)
        self.getresp()
        if self._tls and not target.starts_with_tls:
            try:
                self.voidcmd("AUTH TLS")
            except ftplib.error_perm as error:
                raise Failure(
                    "FtpFailedToConnectToFtpServer",
                    f"It has no TLS ({error}), so nothing was sent. To send the password and the "
                    "files in clear, set 'enableSsl' to false.",
                ) from None
            self._use(self.sock, secure=True)
        try:
            self.login(target.user, target.password)
        except ftplib.error_perm as error:
            raise Failure(
                "FtpFailedToConnectToFtpServer", f"It does not let '{target.user}' in: {error}"
            ) from None
        if self._tls:
            self.voidcmd("PBSZ 0")
            self.voidcmd("PROT P")
        with suppress(ftplib.error_perm):
            self.sendcmd("OPTS UTF8 ON")
        self.voidcmd("TYPE I")
        self.home = self.pwd() or "/"

    def full(self, path: str) -> str:
        """From the top, so that no name can pass for an option or depend on an earlier CWD."""
        return path if path.startswith("/") else f"{self.home}/{path}".replace("//", "/", 1)

    def begin(self, command: str) -> socket.socket:
        data = self.transfercmd(command)
        if not (self._tls and isinstance(self.sock, ssl.SSLSocket)):
            return data
        # Most servers insist on this, as proof that the data goes to whoever signed in.
        return self._tls.wrap_socket(
            data, server_hostname=self._target.host, session=self.sock.session
        )

    def end(self, data: socket.socket) -> None:
        """Raises unless the server says that it sent everything."""
        with data, suppress(OSError):
            if isinstance(data, ssl.SSLSocket):
                # Some servers need the goodbye, and others never answer it.
                data.settimeout(2)
                data.unwrap()
        self.voidresp()

    def lines(self, command: str) -> list[str]:
        with self.begin(command) as data:
            with data.makefile("rb") as file:
                listing = file.read()
            self.end(data)
        return [line for each in listing.decode().split("\n") if (line := each.removesuffix("\r"))]

    def hang_up(self) -> None:
        """From any thread."""
        # There is none before it has connected, or once it is closed.
        if sock := self.sock:
            with suppress(OSError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)
        with suppress(OSError):
            self.close()

    def _use(self, plain: socket.socket, *, secure: bool) -> None:
        self.sock, self.af = plain, plain.family
        if secure and self._tls:
            self.sock = self._tls.wrap_socket(plain, server_hostname=self._target.host)
        self.file = self.sock.makefile("r", encoding=self.encoding)


class Lines:
    """A download needs a connection to itself. If the server allows no more, it waits for one."""

    def __init__(self, target: FtpTarget, context: StoreContext) -> None:
        self._target = target
        ca_file = context.permissions.ca_file
        self._tls = new_context(target.checks_certificate, ca_file) if target.uses_tls else None
        self._changed = threading.Condition()
        self._dialling = threading.Lock()
        self._all: list[Line] = []
        self._idle: list[Line] = []
        self._is_full = self._is_closed = False
        self._refusal: Failure | None = None

    @contextmanager
    def borrowed(self) -> Iterator[Line]:
        line, is_sound = self.take(), False
        try:
            with as_os_errors():
                try:
                    yield line
                except ftplib.error_perm:
                    is_sound = True
                    raise
            is_sound = True
        finally:
            self.give_back(line, is_sound=is_sound)

    def take(self) -> Line:
        while True:
            with self._dialling:
                with self._changed:
                    if not self._changed.wait_for(self._can_go_on, _WAIT_FOR_A_LINE_SECONDS):
                        raise OSError("the server allows no more connections")
                    line = self._idle.pop() if self._idle else None
                if line is None:
                    if line := self._dial():
                        return line
                    continue
            try:
                # Servers hang up on a connection that has been idle.
                line.voidcmd("NOOP")
            except ftplib.all_errors:
                self.give_back(line, is_sound=False)
            else:
                return line

    def give_back(self, line: Line, *, is_sound: bool) -> None:
        if not is_sound:
            line.hang_up()
        with self._changed:
            if is_sound:
                self._idle.append(line)
            elif line in self._all:
                self._all.remove(line)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            lines, self._all, self._idle = self._all, [], []
            self._changed.notify_all()
        for line in lines:
            line.hang_up()

    def _can_go_on(self) -> bool:
        return bool(self._idle or not self._is_full or not self._all)

    def _dial(self) -> Line | None:
        # Many tries with a wrong password would lock the account.
        if self._refusal:
            raise self._refusal
        line = Line(self._target, self._tls)
        with self._changed:
            if self._is_closed:
                raise OSError("the connection was closed")
            has_others = bool(self._all)
            self._all.append(line)
        try:
            with as_os_errors():
                line.sign_in()
        except (OSError, Failure) as error:
            self.give_back(line, is_sound=False)
            if not has_others:
                self._refusal = error if isinstance(error, Failure) else None
                raise
            self._is_full = True
            return None
        return line


@contextmanager
def as_os_errors() -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise OSError(
            f"its certificate is not trusted: {error.verify_message.rstrip('.')}. "
            "HEADRACE_CA_FILE adds a certificate authority"
        ) from None
    except UnicodeDecodeError:
        raise OSError("the server gave a name that is not UTF-8") from None
    except EOFError:
        raise OSError("the server hung up") from None
    except ftplib.Error as error:
        # What is asked for is known to be there, so 550 means that it may not be had.
        number = errno.EACCES if str(error).startswith("550") else errno.EIO
        raise OSError(number, f"the server answered {error}") from None
