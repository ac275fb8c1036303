"""A name node and a data node on loopback, from `scripts/install-test-servers --all`."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

from tests.support.servers.launch import (
    _TOOLS,
    HOST,
    ProgramMissing,
    _running,
    find_program,
    free_port,
)

_DEBIAN_JARS = ("jersey1-core", "jersey1-server", "jersey1-servlet", "jsr311-api", "asm")


@contextmanager
def running_hadoop() -> Iterator[str]:
    """Gives the URL of its WebHDFS."""
    if not any(_TOOLS.glob("hadoop/hadoop-hdfs-*.jar")):
        raise ProgramMissing("Hadoop, which takes the option --all,")
    web = f"{HOST}:{free_port()}"
    with tempfile.TemporaryDirectory(prefix="headrace-hadoop-") as scratch:
        folder = Path(scratch)
        _configure(folder, web)
        jars = [*(f"/usr/share/java/{name}.jar" for name in _DEBIAN_JARS), f"{_TOOLS}/hadoop/*"]
        java = [find_program("java"), "-Xmx512m", "-cp", os.pathsep.join([scratch, *jars])]
        name_node, data_node = (
            [*java, f"org.apache.hadoop.hdfs.server.{name.lower()}.{name}"]
            for name in ("NameNode", "DataNode")
        )
        subprocess.run([*name_node, "-format", "-force"], check=True, capture_output=True)
        with (
            _running(name_node, folder, lambda: _await_data_nodes(web, 0)),
            _running(data_node, folder / "data", lambda: _await_data_nodes(web, 1)),
        ):
            yield f"http://{web}/webhdfs/v1"


def _configure(folder: Path, web: str) -> None:
    ports = ("address", "http.address", "ipc.address")
    settings = {
        "fs.defaultFS": f"hdfs://{HOST}:{free_port()}",
        "hadoop.tmp.dir": folder / "data",
        "dfs.replication": 1,
        "dfs.permissions.enabled": "false",
        "dfs.namenode.http-address": web,
        "dfs.datanode.hostname": HOST,
        **{f"dfs.datanode.{name}": f"{HOST}:{free_port()}" for name in ports},
    }
    pairs = (
        f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items()
    )
    text = f"<configuration>{''.join(pairs)}</configuration>"
    for name in ("core-site.xml", "hdfs-site.xml"):
        (folder / name).write_text(text)
    for name in ("data", "webapps/static", "webapps/hdfs/WEB-INF", "webapps/datanode/WEB-INF"):
        (folder / name).mkdir(parents=True)
        if name.endswith("INF"):
            (folder / name / "web.xml").write_text("<web-app></web-app>")


def _await_data_nodes(web: str, count: int) -> None:
    url = f"http://{web}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
    with urlopen(url, timeout=10) as reply:
        states = json.load(reply)["beans"]
    if not any(
        each["NumLiveDataNodes"] >= count and (each["CapacityTotal"] or not count)
        for each in states
    ):
        raise ConnectionError
