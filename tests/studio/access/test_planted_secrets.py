"""Plants a marked secret in every declared secret field, uses it, and looks for it everywhere.

It reads the catalog, so a new type is covered without a change here.
"""

import base64
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import redis as redis_client
import requests

from factories.definitions.connection_strings import MASK
from factories.definitions.resources import Kind
from factories.definitions.views import Dataset, LinkedService
from runner.catalog import CATALOG
from runner.stores.base import StoreType
from runner.stores.records import RecordStore
from tests.studio.access.planted_services import MARK, SECRET, destination, planted_services
from tests.support import documents
from tests.support.api import ALL_TIME, GROUP, token_form
from tests.support.git import GitHost, Origin, hidden
from tests.support.visitor import Visitor
from tests.support.world import eventually

SPELLINGS = (MARK, base64.b64encode(MARK.encode()).decode()[:16])


def test_a_planted_secret_turns_up_nowhere(headrace, postgres, redis, closed_port, web, tmp_path):
    planted = list(planted_services(closed_port))
    # Before anything runs: none falls back on a usual port, or on its maker's host.
    for where in filter(None, (destination(*each) for each in planted)):
        assert "127.0.0.1" in where
        assert str(closed_port) in where
        assert "443" not in where.replace(str(closed_port), "")
    state = postgres.new_database()
    broker = redis.removesuffix("/0") + "/3"
    headrace.variables |= {"HEADRACE_DATABASE_URL": state.url, "HEADRACE_BROKER_URL": broker}
    headrace.variables["HEADRACE_AZURE_AUTHORITY_HOST"] = f"https://127.0.0.1:{closed_port}"
    given = headrace.json("principal", "create", "robot", "--role", "Owner")
    server, link = headrace.serve()
    visitor, seen = Visitor(link), []
    token = requests.post(f"{visitor.address}t/oauth2/token", token_form(given), timeout=60).json()

    def api(method, path="", body=None):
        address = f"{visitor.address}{GROUP[1:]}/factories/planted{path}"
        headers = {"Authorization": f"Bearer {token['access_token']}"}
        reply = requests.request(method, address, json=body, headers=headers, timeout=60)
        seen.append(reply.text)
        assert reply.status_code in (200, 400), reply.text
        return reply.json() if reply.ok else None

    api("PUT")
    activities, stored_types = [], set()
    for number, (declaration, settings) in enumerate(planted):
        service = documents.service(f"S{number}", declaration.names[0], **settings)
        if not api("PUT", f"/linkedservices/{service.name}", service.document):
            continue
        stored_types.add(declaration.label)
        if isinstance(declaration, StoreType):
            assert api("PUT", f"/datasets/D{number}", dataset_on(service, declaration)), seen[-1]
            activities.append(reading(f"A{number}", f"D{number}", declaration))
    assert stored_types == {each.label for each, _ in planted}
    secure = {"key": {"type": "SecureString", "defaultValue": SECRET}}
    leaks = documents.fail("Quote")
    leaks["typeProperties"]["message"] = "It was @{pipeline().parameters.key}"
    # In several pipelines, because each page of a run lists all that its pipeline uses.
    runs = {}
    for first in range(0, len(activities), 25):
        name, own = f"P{first}", activities[first : first + 25]
        pipeline = documents.pipeline(name, *own, leaks, parameters=secure)
        assert api("PUT", f"/pipelines/{name}", pipeline.document)
        runs[api("POST", f"/pipelines/{name}/createRun", {"key": f"{SECRET}2"})["runId"]] = own

    with redis_client.Redis.from_url(broker) as queue:
        messages = [json.loads(each) for each in queue.lrange("headrace", 0, -1)]
    assert len(messages) >= len(activities) > 20
    seen += [f"{each} {base64.b64decode(each['body'])}" for each in messages]
    worker = headrace.start("worker", "--threads", 64)
    # Meanwhile, and side by side: drivers wait before they try a refused connection again.
    with ThreadPoolExecutor(4) as pool:
        names = [each["name"] for each in api("GET", "/linkedservices")["value"][::7]]
        seen += pool.map(partial(look_at, visitor), names)
    pages = ["", "author/pipeline/P0/", "manage/", "manage/audit/"]
    pages += ["monitor/runs/", "monitor/runs/export/", "monitor/lineage/"]
    errors = []
    for run_id, own in runs.items():
        eventually(lambda at=run_id: api("GET", f"/pipelineruns/{at}")["status"] == "Failed", 180)
        errors += api("POST", f"/pipelineruns/{run_id}/queryActivityruns", ALL_TIME)["value"]
        shown = [f"definition&resource=linkedService/s{each['name'][1:]}" for each in own]
        for view in ("graph", "log", "definition", *shown):
            seen.append(visitor.get(f"/factories/planted/monitor/runs/{run_id}/?view={view}"))
    assert len(errors) == len(activities) + len(runs)
    assert sum(str(closed_port) in each["error"]["message"] for each in errors) >= 50
    api("POST", "/queryPipelineRuns", ALL_TIME)
    api("GET", "/pipelines/P0")

    seen += [visitor.get(f"/factories/planted/{page}") for page in pages]
    seen.append(visitor.post("/factories/planted/author/validate/"))
    seen += through_git(visitor, GitHost(web, Origin(tmp_path / "git"), f"{SECRET}3"))
    seen += exports(visitor)
    for (name,) in state.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        seen.append(repr(state.run(f"SELECT * FROM {name}")))
    seen += [server.log, worker.log]
    for spelling in SPELLINGS:
        assert [
            text[max(0, text.find(spelling) - 200) :][:400] for text in seen if spelling in text
        ] == []


def look_at(visitor, name):
    return (
        visitor.get(f"/factories/planted/author/{Kind.LINKED_SERVICE}/{name}/")
        + visitor.get(f"/factories/planted/storage/{name}/")
        + visitor.post(f"/factories/planted/manage/linked-services/{name}/test/")
    )


def through_git(visitor, host):
    """Commit and push all that is published, and one more secret that is typed on the branch."""

    def post(path, **form):
        return visitor.post(f"/factories/planted/{path}/", **form)

    typed = documents.service("Typed", "Netezza", host="h", password=f"{SECRET}4")
    seen = [
        post("manage/git", url=host.url, branch="main", credential=host.token),
        post("author/save", kind=typed.kind, text=documents.text_of(typed)),
        visitor.get("/factories/planted/git/"),
    ]
    seen += [post("git/commit", message="Add a service", mark=hidden(seen[-1], "mark"))]
    seen += [post("git/push"), visitor.get("/factories/planted/manage/git/")]
    assert len(host.origin.files()) > 20
    assert MASK in host.origin.show("linkedService/Typed.json")
    return [*seen, host.origin.everything()]


def exports(visitor):
    for layout, what in product(("git", "arm"), ("draft", "published")):
        data = visitor.download(
            f"/factories/planted/manage/transfer/export/?format={layout}&of={what}"
        )
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            text = b"".join(map(archive.read, archive.namelist())).decode()
        assert ("Typed" in text, "S1" in text) == (what == "draft", True)
        yield text


def dataset_on(service, store):
    template = next(
        each.templates[2]
        for each in CATALOG.describing(Dataset)
        if 2 in each.templates and each.fits(LinkedService.of(service), store, CATALOG)
    )
    named = {key: "abc" if each == "" else each for key, each in template["typeProperties"].items()}
    reference = {"referenceName": service.name, "type": "LinkedServiceReference"}
    return {"properties": template | {"typeProperties": named, "linkedServiceName": reference}}


def reading(name, dataset, store):
    """An activity that has to connect."""
    settings = {"dataset": {"referenceName": dataset, "type": "DatasetReference"}}
    kind, own = "GetMetadata", {"fieldList": ["exists"]}
    if store.interface is RecordStore:
        kind, own = "Lookup", {"source": {"type": "RelationalSource"}}
    return {"name": name, "type": kind, "typeProperties": settings | own}
