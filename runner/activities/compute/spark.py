"""The Spark activity, through Livy."""

import json
from itertools import count
from typing import Any, cast
from urllib.parse import quote

from factories.definitions.fields import Field, raw, text
from factories.definitions.node import JsonObject
from factories.definitions.views import Activity
from runner.activities.compute.hdinsight_cluster import HDINSIGHT, HdInsight, HdInsightActivity
from runner.activities.compute.jobs import MOST_QUOTED, JobType, Standing, named_texts
from runner.copy.datasets.base import join_path
from runner.outbound.messages import HttpFailure, Request
from runner.stores.files import FileStore

_FOLDERS = ("jars", "pyFiles", "files", "archives")
"""Under the root path. Livy's keys have the same names."""
_ENDED = ("success", "dead", "killed", "error")
_ON_A_PAGE = 100


class SparkSettings(HdInsightActivity):
    root = text("rootPath", "The container and folder, which may have jars/, pyFiles/ and so on.")
    entry = text("entryFilePath", "The .py or .jar file, under 'rootPath'.")
    storage = raw("sparkJobLinkedService", "The storage that has those files.")
    main_class = text("className", "A JAR's main class.").optional()
    proxy_user = text("proxyUser", "Whom to run as.").optional()
    config = Field("sparkConfig", "Spark's settings.", "object", named_texts).default({})


class Livy(HdInsight):
    def submission(self, activity: Activity, mark: str) -> Request:
        own = SPARK.read(activity)
        storage = self.storage(own.storage)
        batch: JsonObject = {
            "name": mark,
            "file": self.address_of(join_path(own.root, own.entry), storage),
            "className": own.main_class,
            "proxyUser": own.proxy_user,
            "args": own.arguments,
            "conf": {**own.config},
        }
        with cast(FileStore, self.connector.open(storage)) as store:
            for folder in _FOLDERS:
                entries = store.list(join_path(own.root, folder), recursive=True)
                batch[folder] = [
                    self.address_of(e.path, storage) for e in entries if not e.is_folder
                ]
        body = json.dumps({key: value for key, value in batch.items() if value}).encode()
        return self.settings.request("POST", "livy/batches", body, "application/json")

    def id_in(self, reply: Any) -> str:
        return str(reply["id"])

    def find(self, mark: str) -> str | None:
        for first in count(step=_ON_A_PAGE):
            path = f"livy/batches?from={first}&size={_ON_A_PAGE}"
            page = self.call(self.settings.request("GET", path))
            for batch in (each for each in page["sessions"] if each.get("name") == mark):
                return self.id_in(batch)
            if first + _ON_A_PAGE >= page["total"]:
                break
        return None

    def look(self, job_id: str, mark: str) -> Standing:
        if (batch := self._own(job_id, mark)) is None:
            raise HttpFailure("Livy has given its number to another batch.")
        output: JsonObject = {"batchId": batch["id"], "appId": batch.get("appId")}
        if batch["state"] not in _ENDED:
            return Standing(output)
        log = "\n".join(batch.get("log") or [])[-MOST_QUOTED:]
        fault = f"The Spark batch {job_id} ended as '{batch['state']}'. Its log ends:\n{log}"
        return Standing(output, True, "" if batch["state"] == "success" else fault)

    def kill(self, job_id: str, mark: str) -> None:
        if self._own(job_id, mark):
            self.call(self.settings.request("DELETE", f"livy/batches/{quote(job_id, '')}"))

    def _own(self, job_id: str, mark: str) -> Any:
        """Livy counts from 0 again after a restart. Before 0.6 it does not show the name."""
        batch = self.call(self.settings.request("GET", f"livy/batches/{quote(job_id, '')}"))
        return batch if batch.get("name", mark) == mark else None


_START: JsonObject = {
    "type": "HDInsightSpark",
    "typeProperties": {"rootPath": "jobs/load", "entryFilePath": "main.py"},
}
_CLUSTER: JsonObject = {"referenceName": "HDInsight", "type": "LinkedServiceReference"}

SPARK = JobType(
    names=("HDInsightSpark",),
    label="Spark",
    help="Runs a Spark program on an HDInsight cluster, and waits for it.",
    settings=SparkSettings,
    templates={
        1: {**_START, "linkedServiceName": "HDInsight"},
        2: {**_START, "linkedServiceName": _CLUSTER},
    },
    service=HDINSIGHT,
    cluster=Livy,
    code="2312",
)
