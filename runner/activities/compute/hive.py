"""The Hive activity, through WebHCat."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Field, no_effect, raw, refused, text
from factories.definitions.node import JsonObject
from factories.definitions.views import Activity
from runner.activities.compute.hdinsight_cluster import HDINSIGHT, HdInsight, HdInsightActivity
from runner.activities.compute.jobs import JobType, Standing, named_texts
from runner.outbound.messages import Request

_ENDINGS = {2: "succeeded", 3: "failed", 5: "was killed"}
"""By Hadoop's `runState`, of the job that launches Hive."""


class HiveSettings(HdInsightActivity):
    script = text("script", "The statements themselves.").optional()
    path = text("scriptPath", "A file of them, with its container first.").optional()
    storage = raw("scriptLinkedService", "The storage that has that file.")
    defines = Field("defines", "For `${hiveconf:NAME}`.", "object", named_texts).default({})
    variables = refused("variables", "Use 'defines'.")
    query_timeout = no_effect("queryTimeout", "It is for domain-joined clusters.")

    def problems(self) -> Iterator[DefinitionError]:
        yield from super().problems()
        if self.node.get("script").present == self.node.get("scriptPath").present:
            yield self.node.error("Give either 'script' or 'scriptPath'.")


def _status_folder(mark: str) -> str:
    return f"/headrace/{mark}"


class WebHcat(HdInsight):
    def submission(self, activity: Activity, mark: str) -> Request:
        own = HIVE.read(activity)
        file = own.path and self.address_of(own.path, self.storage(own.storage))
        form = [
            ("file", file) if file else ("execute", own.script),
            ("statusdir", _status_folder(mark)),
            *(("define", f"{name}={value}") for name, value in own.defines.items()),
            *(("arg", each) for each in own.arguments),
        ]
        kind = "application/x-www-form-urlencoded; charset=utf-8"
        return self.settings.request("POST", self._path("hive"), urlencode(form).encode(), kind)

    def id_in(self, reply: Any) -> str:
        return str(reply["id"])

    def find(self, mark: str) -> str | None:
        for job in self.call(self.settings.request("GET", f"{self._path('jobs')}&fields=*")):
            arguments = (job.get("detail") or {}).get("userargs") or {}
            if arguments.get("statusdir") == _status_folder(mark):
                return self.id_in(job)
        return None

    def look(self, job_id: str, mark: str) -> Standing:
        job = self.call(self.settings.request("GET", self._path(f"jobs/{quote(job_id, '')}")))
        ending, code = _ENDINGS.get(job["status"]["runState"]), job.get("exitValue")
        output: JsonObject = {
            "jobId": job_id,
            "exitValue": code,
            "logLocation": _status_folder(mark),
        }
        # The launcher succeeds even where Hive fails, and the exit value may come a little later.
        if not ending or (
            ending == "succeeded" and code is None and job.get("completed") != "done"
        ):
            return Standing(output)
        what = f"ended with the exit value {code}" if ending == "succeeded" else ending
        fault = f"The Hive job {job_id} {what}. See {_status_folder(mark)}/stderr on the cluster."
        return Standing(output, True, "" if (ending, code) == ("succeeded", 0) else fault)

    def kill(self, job_id: str, mark: str) -> None:
        self.call(self.settings.request("DELETE", self._path(f"jobs/{quote(job_id, '')}")))

    def _path(self, path: str) -> str:
        return f"templeton/v1/{path}?{urlencode({'user.name': self.settings.user})}"


_START: JsonObject = {"type": "HDInsightHive", "typeProperties": {"scriptPath": "scripts/load.hql"}}
_CLUSTER: JsonObject = {"referenceName": "HDInsight", "type": "LinkedServiceReference"}

HIVE = JobType(
    names=("HDInsightHive",),
    label="Hive",
    help="Runs a Hive script on an HDInsight cluster, and waits for it.",
    settings=HiveSettings,
    templates={
        1: {**_START, "linkedServiceName": "HDInsight"},
        2: {**_START, "linkedServiceName": _CLUSTER},
    },
    service=HDINSIGHT,
    cluster=WebHcat,
    code="2300",
)
