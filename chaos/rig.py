"""One Headrace, embedded or as a cluster, with stores of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from chaos import definitions
from chaos.api import Api
from chaos.disks import Disk, small_disk
from chaos.processes import Supervised
from chaos.proxy import Proxy, proxy_to
from chaos.state import State
from chaos.stores import Stores
from chaos.workloads import FACTORY, SLICED_FACTORY, Workloads
from tests.support.servers import launch

EMBEDDED, CLUSTER = "embedded", "cluster"
LEASE_SECONDS = 3

_SERVE, _WORK = ("serve", "--port", "0"), ("worker",)


class Log:
    """What the processes print, and what is done to them."""

    def __init__(self, file: TextIO) -> None:
        self.lines: list[str] = []
        self._file = file

    def __call__(self, line: str) -> None:
        self.lines.append(line)
        self._file.write(f"{datetime.now(UTC):%H:%M:%S.%f} {line}\n")


@dataclass(frozen=True)
class Rig:
    processes: list[Supervised]
    workloads: Workloads
    stores: Stores
    state: State
    daemons: dict[str, launch.Daemon]
    proxies: dict[str, Proxy]
    disks: dict[str, Disk]
    traps: Path
    log: Log

    def process(self, pid: int) -> Supervised | None:
        return next((each for each in self.processes if each.pid == pid), None)

    def stop(self) -> None:
        for each in self.processes:
            each.stop()


@contextmanager
def running_rig(name: str, folder: Path, log: Log, *, may_mount: bool) -> Iterator[Rig]:
    with ExitStack() as stack:
        source, temporary, traps = folders = [folder / n for n in ("source", "temporary", "traps")]
        for each in folders:
            each.mkdir(parents=True)
        home, sink = (
            stack.enter_context(small_disk(folder / each, may_mount=may_mount))
            for each in ("home", "sink")
        )
        postgres = stack.enter_context(launch.running_postgres())
        azurite = stack.enter_context(launch.running_azurite())
        factory = home.folder / "factories" / FACTORY
        stores = Stores(source, sink.folder, postgres.new_database(), azurite, factory, temporary)
        stores.create()
        proxies = {
            "postgres": stack.enter_context(proxy_to(stores.postgres.port)),
            "blob": stack.enter_context(proxy_to(azurite.port)),
        }
        variables = {key: value for key, value in os.environ.items() if "HEADRACE" not in key}
        variables |= {
            "HEADRACE_HOME": str(home.folder),
            "HEADRACE_FILE_ROOTS": f"{source}{os.pathsep}{sink.folder}",
            "HEADRACE_LEASE_SECONDS": str(LEASE_SECONDS),
            "HEADRACE_WORKER_THREADS": "4",
            "TMPDIR": str(temporary),
        }
        daemons, state = {"store": postgres.daemon}, State(home.folder / "headrace.sqlite3")
        if name == CLUSTER:
            own = stack.enter_context(launch.running_postgres())
            broker, daemons["redis"] = stack.enter_context(launch.running_redis_daemon())
            daemons["state"], state = own.daemon, State(database := own.new_database())
            variables |= {"HEADRACE_DATABASE_URL": database.url, "HEADRACE_BROKER_URL": broker}
        create = [sys.executable, "-m", "studio", "principal", "create", "chaos", "--role", "Owner"]
        credentials = json.loads(subprocess.check_output(create, env=variables))
        processes = []
        for command in (_SERVE, _SERVE, _WORK, _WORK) if name == CLUSTER else (_SERVE,):
            processes.append(Supervised(command, variables, traps, log))
            stack.callback(processes[-1].stop)
        api = Api(processes, credentials)
        _deploy(api, stores, proxies)
        disks = {"home": home, "sink": sink}
        workloads = Workloads(api, stores)
        yield Rig(processes, workloads, stores, state, daemons, proxies, disks, traps, log)


def _deploy(api: Api, stores: Stores, proxies: dict[str, Proxy]) -> None:
    postgres = replace(stores.postgres, port=proxies["postgres"].port).linked_service()
    blob = replace(stores.azurite, port=proxies["blob"].port).linked_service()
    services = {each["name"]: each["properties"] for each in (postgres, blob)}
    for name, folder in (("Source", stores.source), ("Disk", stores.disk)):
        services[name] = {"type": "FileServer", "typeProperties": {"host": str(folder)}}
    api.deploy(FACTORY, definitions.version_2(services))
    api.deploy(SLICED_FACTORY, definitions.version_1(services["Postgres"]))
