"""`headrace serve`."""

import os
import signal
import threading
import webbrowser
from argparse import Namespace

from cheroot.wsgi import Server
from django.conf import settings

from factories.definitions.folder import FactoryFolder
from studio.cli.folders import open_factory
from studio.cli.home import migrate, opening_home
from studio.cli.output import FAILED, SUCCESS, CommandError, note, say

_EVERY_ADDRESS = ("0.0.0.0", "::")


def main(arguments: Namespace) -> int:
    folder = open_factory(arguments.factory, may_be_empty=True) if arguments.factory else None
    os.environ["HEADRACE_SERVED_FOLDER"] = str(folder.path) if folder else ""
    if arguments.local:
        os.environ["HEADRACE_LOCAL"] = "true"
    with opening_home():
        migrate()
        sign_in_path = _prepare(folder)
        server = _listen(arguments.host, arguments.port)

    from runner.scheduling.loop import background_work

    host = "localhost" if arguments.host in _EVERY_ADDRESS else _in_url(arguments.host)
    address = f"http://{host}:{server.bind_addr[1]}"
    with background_work():
        mode = "local mode: every store is a stand-in" if settings.HEADRACE_LOCAL else "real stores"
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
    from studio.access.owner import owner_sign_in_path

    if folder:
        open_folder(folder)
    return owner_sign_in_path()


def _listen(host: str, port: int) -> Server:
    from django.core.handlers.wsgi import WSGIHandler

    if host not in _EVERY_ADDRESS:
        settings.ALLOWED_HOSTS.append(_in_url(host))
    elif not os.environ.get("HEADRACE_ALLOWED_HOSTS"):
        settings.ALLOWED_HOSTS.append("*")
    server = Server(
        (host, port), WSGIHandler(), numthreads=16, request_queue_size=128, server_name="Headrace"
    )
    server.max_request_header_size = 64 * 1024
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
