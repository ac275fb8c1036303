"""`headrace serve`."""

import os
import signal
import threading
import webbrowser
from argparse import Namespace

from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import Server
from django.conf import settings

from factories.definitions.folder import FactoryFolder
from factories.environments.environment import LOCAL
from studio.cli.folders import enter, open_factory
from studio.cli.home import migrate, opening_home
from studio.cli.output import FAILED, SUCCESS, CommandError, note, say
from studio.cli.temporary import own_temporary_folder

_EVERY_ADDRESS = ("0.0.0.0", "::")


def main(arguments: Namespace) -> int:
    folder = open_factory(arguments.factory, may_be_empty=True) if arguments.factory else None
    os.environ["HEADRACE_SERVED_FOLDER"] = str(folder.source) if folder else ""
    if arguments.env:
        is_local = arguments.env == LOCAL
        os.environ["HEADRACE_LOCAL"] = str(is_local)
        os.environ["HEADRACE_ENV"] = "" if is_local else arguments.env
    with opening_home():
        migrate()
        sign_in_path = _prepare(folder)
        server = _listen(arguments.host, arguments.port, _tls(arguments))

    from runner.scheduling.loop import background_work

    host = "localhost" if arguments.host in _EVERY_ADDRESS else _in_url(arguments.host)
    scheme = "https" if server.ssl_adapter else "http"
    address = settings.HEADRACE_PUBLIC_URL or f"{scheme}://{host}:{server.bind_addr[1]}"
    settings.HEADRACE_OWN_URL = address
    with own_temporary_folder(), background_work():
        mode = "local mode: every store is a stand-in" if settings.HEADRACE_LOCAL else "real stores"
        mode = f"the environment {settings.HEADRACE_ENV}" if settings.HEADRACE_ENV else mode
        say(f"Headrace is at {address}/ ({mode}). Its data is in {settings.HEADRACE_HOME}.")
        say(f"Sign in: {address}{sign_in_path}")
        if arguments.open:
            threading.Thread(
                target=webbrowser.open, args=[address + sign_in_path], daemon=True
            ).start()
        _serve_until_stopped(server)
    return SUCCESS


def _prepare(folder: FactoryFolder | None) -> str:
    from factories.drafts.folder import open_folder
    from factories.environments.stored import current_environment
    from studio.access.links import owner_sign_in_path

    if folder:
        _, environment = enter(current_environment(), folder)
        if unset := environment.unset_variables:
            note(f"warning: These variables have no value: {', '.join(unset)}.")
        open_folder(folder, folder.source)
    return owner_sign_in_path()


def _tls(arguments: Namespace) -> BuiltinSSLAdapter | None:
    if not arguments.tls_cert:
        if arguments.tls_key:
            raise CommandError("--tls-key needs --tls-cert.")
        return None
    settings.SESSION_COOKIE_SECURE = settings.CSRF_COOKIE_SECURE = True
    try:
        return BuiltinSSLAdapter(
            str(arguments.tls_cert), str(arguments.tls_key or arguments.tls_cert)
        )
    except OSError as error:
        raise CommandError(f"The TLS certificate and key cannot be used: {error}") from None


def _listen(host: str, port: int, tls: BuiltinSSLAdapter | None) -> Server:
    from studio.server import LONGEST_HEADERS, application

    if host not in _EVERY_ADDRESS:
        settings.ALLOWED_HOSTS.append(_in_url(host))
    elif not os.environ.get("HEADRACE_ALLOWED_HOSTS"):
        settings.ALLOWED_HOSTS.append("*")
    server = Server(
        (host, port), application(), numthreads=16, request_queue_size=128, server_name="Headrace"
    )
    server.ssl_adapter = tls
    server.max_request_header_size = LONGEST_HEADERS
    try:
        server.prepare()
    except OSError as error:
        message = f"Cannot listen on {host}, port {port}: {error}. --port chooses another."
        raise CommandError(message, FAILED) from None
    return server


def _serve_until_stopped(server: Server) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.serve()
    except KeyboardInterrupt:
        note("Stopping. Unfinished work goes on at the next start.")
    finally:
        server.stop()


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
