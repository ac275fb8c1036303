"""Loopback servers that speak the Jobs API, WebHCat and Livy, as their documents describe them."""

import base64
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.control import activity
from tests.support.documents import adopted, pipeline, service
from tests.support.web import reply

TOKEN = "planted-cluster-secret"


class Cluster:
    """`jobs` holds what was submitted. A test ends one by setting its `ending`."""

    def __init__(self, server):
        self.server, self.jobs, self.faults = server, [], []
        server.otherwise = self._answer

    def _answer(self, handler):
        sent, url = handler.received, urlsplit(handler.path)
        fault = self.faults.pop(0) if self.faults else None
        if sent.headers["Authorization"] != self.authorization:
            return reply(401, f"{sent.headers['Authorization']} is not known")(handler)
        if isinstance(fault, int):
            return reply(fault, "refused")(handler)
        answer = self.route(sent, url.path, parse_qs(url.query))
        if fault == "cut":
            return handler.connection.close()
        return (reply(404) if answer is None else reply(200, answer))(handler)

    def pipeline(self, **rest):
        own = activity("Job", self.type_name, **{**self.settings, **rest})
        reference = {"referenceName": "Cluster", "type": "LinkedServiceReference"}
        return pipeline("P", own | {"linkedServiceName": reference})

    def start(self, world, **rest):
        run = world.start(*self.services, self.pipeline(**rest))
        world.settle()
        return run

    def _add(self, sent):
        self.jobs.append({"sent": sent, "ending": None})
        return len(self.jobs) - 1


class Databricks(Cluster):
    type_name, authorization = "DatabricksNotebook", f"Bearer {TOKEN}"

    def __init__(self, server):
        super().__init__(server)
        self.settings, self.result = {"notebookPath": "/Shared/load"}, {}
        self.use(accessToken=TOKEN, existingClusterId="0101-abc")

    def use(self, **settings):
        self.services = [service("Cluster", "AzureDatabricks", domain=self.server.url, **settings)]

    def route(self, sent, path, query):
        verb = path.removeprefix("/api/2.2/jobs/runs/")
        if verb == "submit":
            tokens = [job["sent"]["idempotency_token"] for job in self.jobs]
            token = sent.json["idempotency_token"]
            assert len(token) <= 64
            return {"run_id": tokens.index(token) if token in tokens else self._add(sent.json)}
        if verb == "list":
            if "page_token" not in query:
                return {"runs": [{"run_id": 99, "run_name": "other"}], "next_page_token": "a+b"}
            assert query["page_token"] == ["a+b"]
            return {"runs": [{"run_id": n, **job["sent"]} for n, job in enumerate(self.jobs)]}
        if verb == "cancel":
            self.jobs[sent.json["run_id"]]["ending"] = "killed"
            return {}
        number = int(query["run_id"][0])
        if verb == "get-output":
            # A run with tasks has no output of its own.
            failed = self.jobs[number - 1000]["ending"] == "failed"
            return {"error": "No such table."} if failed else {"notebook_output": self.result}
        ending = self.jobs[number]["ending"]
        state = {"life_cycle_state": "TERMINATED" if ending else "RUNNING"}
        state["result_state"] = {"succeeded": "SUCCESS", "failed": "FAILED"}.get(ending)
        tasks = [{"run_id": number + 1000, "attempt_number": 0}]
        return {"state": state, "run_page_url": f"https://runs.test/{number}", "tasks": tasks}


class HdInsight(Cluster):
    authorization = f"Basic {base64.b64encode(f'admin:{TOKEN}'.encode()).decode()}"

    def __init__(self, server, azurite):
        super().__init__(server)
        self.container = azurite.new_container()
        storage = {"referenceName": "Blob", "type": "LinkedServiceReference"}
        own = {"clusterUri": server.url, "password": TOKEN, "linkedServiceName": storage}
        self.services = [adopted(azurite.linked_service()), service("Cluster", "HDInsight", **own)]


class WebHcat(HdInsight):
    type_name = "HDInsightHive"

    @property
    def settings(self):
        return {"scriptPath": f"{self.container}\\scripts\\my load.hql"}

    def route(self, sent, path, query):
        if path == "/templeton/v1/status":
            return {"status": "ok"}
        assert query["user.name"] == ["admin"]
        if path == "/templeton/v1/hive":
            return {"id": f"job_1_{self._add(parse_qs(sent.body.decode()))}"}
        if path == "/templeton/v1/jobs":
            return [{"id": f"job_1_{n}", "detail": self._shown(j)} for n, j in enumerate(self.jobs)]
        job = self.jobs[int(path.rpartition("_")[2])]
        if sent.method == "DELETE":
            job["ending"] = "killed"
        return self._shown(job)

    def _shown(self, job):
        return {
            "status": {"runState": {None: 1, "killed": 5}.get(job["ending"], 2)},
            "exitValue": {"succeeded": 0, "failed": 64}.get(job["ending"]),
            "userargs": {"statusdir": job["sent"]["statusdir"][0]},
        }


class Livy(HdInsight):
    type_name = "HDInsightSpark"

    @property
    def settings(self):
        return {"rootPath": f"{self.container}/job", "entryFilePath": "main.py"}

    def route(self, sent, path, query):
        assert sent.headers["X-Requested-By"]
        if not path.startswith("/livy/batches"):
            return None
        if sent.method == "POST":
            return self._shown(self._add(json.loads(sent.body)))
        if path == "/livy/batches":
            return {
                "total": len(self.jobs),
                "sessions": list(map(self._shown, range(len(self.jobs)))),
            }
        number = int(path.rpartition("/")[2])
        if number < len(self.jobs) and sent.method == "DELETE":
            self.jobs[number]["ending"] = "killed"
        return self._shown(number) if number < len(self.jobs) else None

    def _shown(self, number):
        job = self.jobs[number]
        state = {None: "running", "succeeded": "success", "failed": "dead"}.get(
            job["ending"], "killed"
        )
        return {
            "id": number,
            "name": job["sent"]["name"],
            "state": state,
            "log": ["No such table."],
        }


@pytest.fixture
def live(world):
    world.environment = "live"
    return world


@pytest.fixture
def databricks(web):
    return Databricks(web.serve())


@pytest.fixture
def hive(web, azurite):
    return WebHcat(web.serve(), azurite)


@pytest.fixture
def spark(web, azurite):
    return Livy(web.serve(), azurite)


@pytest.fixture(params=["databricks", "hive", "spark"])
def cluster(request):
    return request.getfixturevalue(request.param)
