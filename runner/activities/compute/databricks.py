"""Databricks notebooks, Python files and JARs, as one-time runs of its Jobs API."""

from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote

from factories.definitions.fields import Field, Settings, raw, text
from factories.definitions.node import Json, JsonObject
from factories.definitions.views import Activity
from factories.expressions.errors import ExpressionError
from factories.expressions.lenient_json import read_json
from runner.activities.compute.databricks_workspace import DATABRICKS_WORKSPACE, WorkspaceSettings
from runner.activities.compute.jobs import (
    MOST_QUOTED,
    Cluster,
    JobType,
    Standing,
    named_texts,
    texts,
)
from runner.outbound.messages import Request
from runner.stores.opening import Connector

_ENDED = ("TERMINATED", "SKIPPED", "INTERNAL_ERROR")


class TaskSettings(Settings):
    libraries = raw("libraries", "To install on the cluster, as the Jobs API takes them.")

    def task(self) -> JsonObject:
        raise NotImplementedError


class NotebookSettings(TaskSettings):
    path = text("notebookPath", "Its full path in the workspace.")
    parameters = Field("baseParameters", "Its widgets' values.", "object", named_texts).default({})

    def task(self) -> JsonObject:
        return {
            "notebook_task": {"notebook_path": self.path, "base_parameters": {**self.parameters}}
        }


class ProgramSettings(TaskSettings):
    parameters = Field("parameters", "Its arguments.", "list", texts).default([])


class PythonSettings(ProgramSettings):
    file = text("pythonFile", "Such as `dbfs:/jobs/load.py`.")

    def task(self) -> JsonObject:
        return {"spark_python_task": {"python_file": self.file, "parameters": self.parameters}}


class JarSettings(ProgramSettings):
    main_class = text("mainClassName", "It is in one of the 'libraries'.")

    def task(self) -> JsonObject:
        return {
            "spark_jar_task": {"main_class_name": self.main_class, "parameters": self.parameters}
        }


class Workspace(Cluster):
    def __init__(self, settings: WorkspaceSettings, connector: Connector) -> None:
        super().__init__(connector)
        self._settings = settings

    def submission(self, activity: Activity, mark: str) -> Request:
        own: TaskSettings = self.connector.catalog.require(activity, JobType).read(activity)
        task: JsonObject = {"task_key": "activity", **own.task(), **self._settings.compute()}
        if libraries := own.libraries.items():
            task["libraries"] = [each.value for each in libraries]
        run: JsonObject = {"run_name": f"{activity.name} {mark}", "idempotency_token": mark}
        return self._request("submit", {**run, "tasks": [task]})

    def id_in(self, reply: Any) -> str:
        return str(reply["run_id"])

    def recover(self, activity: Activity, mark: str) -> str:
        """Databricks starts one run for a token, however often it is sent."""
        return self.id_in(self.call(self.submission(activity, mark)))

    def find(self, mark: str) -> str | None:
        asked, seen = "list?active_only=true&run_type=SUBMIT_RUN&limit=25", set()
        token = ""
        while token not in seen:
            seen.add(token)
            page = self.call(self._request(asked + f"&page_token={quote(token, '')}" * bool(token)))
            for run in page.get("runs", []):
                if run.get("run_name", "").endswith(mark):
                    return self.id_in(run)
            token = page.get("next_page_token") or ""
        return None

    def look(self, job_id: str, mark: str) -> Standing:
        run = self.call(self._request(f"get?run_id={quote(job_id, '')}"))
        state, page = run["state"], run.get("run_page_url", "")
        output: JsonObject = {"runPageUrl": page}
        if state["life_cycle_state"] not in _ENDED:
            return Standing(output)
        # Databricks may try the task again, and then lists each try.
        tries = sorted(run.get("tasks", []), key=lambda each: each.get("attempt_number", 0))
        told = self.call(self._request(f"get-output?run_id={tries[-1]['run_id']}")) if tries else {}
        result, fault = told.get("notebook_output", {}), ""
        if state.get("result_state") != "SUCCESS":
            why = " ".join(filter(None, [state.get("state_message"), told.get("error")]))
            ending = state.get("result_state") or state["life_cycle_state"]
            fault = f"The Databricks run ended as {ending}. {why[:MOST_QUOTED]} See {page}"
        elif result.get("truncated"):
            fault = f"The notebook ran, but Databricks cut its result at 5 MB. See {page}"
        elif "result" in result:
            output["runOutput"] = _parsed(result["result"])
        return Standing(output, has_ended=True, fault=fault)

    def kill(self, job_id: str, mark: str) -> None:
        self.call(self._request("cancel", {"run_id": int(job_id)}))

    def _request(self, path: str, body: JsonObject | None = None) -> Request:
        return self._settings.request(self.connector, path, body)


def _parsed(result: str) -> Json:
    """As in ADF, a pipeline can read the members of a result that is JSON."""
    with suppress(ExpressionError):
        if result.lstrip().startswith(("{", "[")):
            return read_json(result)
    return result


T = TypeVar("T", bound=TaskSettings)


def _type(name: str, label: str, what: str, settings: type[T], **start: Json) -> JobType[T]:
    workspace: JsonObject = {"referenceName": "Databricks", "type": "LinkedServiceReference"}
    return JobType(
        names=(name,),
        label=label,
        help=f"Runs {what} on Azure Databricks, and waits for it.",
        settings=settings,
        templates={2: {"type": name, "linkedServiceName": workspace, "typeProperties": start}},
        service=DATABRICKS_WORKSPACE,
        cluster=Workspace,
        code="3204",
    )


DATABRICKS_TYPES: list[JobType[Any]] = [
    _type("DatabricksNotebook", "Notebook", "a notebook", NotebookSettings, notebookPath="/"),
    _type("DatabricksSparkPython", "Python", "a Python file", PythonSettings, pythonFile="dbfs:/"),
    _type("DatabricksSparkJar", "Jar", "a JAR's main class", JarSettings, mainClassName="Main"),
]
