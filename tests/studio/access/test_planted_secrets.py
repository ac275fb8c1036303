"""Plants a marked secret in every declared secret field, uses it, and looks for it everywhere.

It reads the catalog, so a new type is covered without a change here.
"""

import base64
import io
import json
import re
import zipfile
from itertools import product

import redis as redis_client
import requests

from factories.definitions.connection_strings import MASK
from factories.definitions.resources import Kind
from factories.definitions.views import Dataset, LinkedService
from runner.catalog import CATALOG
from tests.support import documents
from tests.support.api import ALL_TIME, GROUP, token_form
from tests.support.git import GitHost, Origin, hidden
from tests.support.visitor import Visitor
from tests.support.world import eventually

# Valid base64, so that it passes for an account key and reaches the driver.
MARK = "PlantedSecret"
SECRET = f"{MARK}xyz"
SPELLINGS = (MARK, base64.b64encode(MARK.encode()).decode()[:16])


def aimed_at(port, field):
    """A value that makes the type connect to our own closed port, if this field says where."""
    name = field.name.lower()
    if field.kind == "connection string":
        return None
    if re.search("ur[il]$|endpoint$|^domain$", name):
        return f"http://127.0.0.1:{port}/account" + (f"?sig={SECRET}" if field.is_secret else "")
    if field.is_secret:
        return SECRET
    return {
        "server": "127.0.0.1",
        "port": port,
        "database": "d",
        "username": "u",
        "host": "127.0.0.1",
        "clientid": "100" if field.required else None,
    }.get(name)


def planted_services(port):
    """For each type: one service with every field, and one for each secret field on its own."""
    strings = [
        f"Server=127.0.0.1,{port};Database=d;User ID=u;Password={SECRET};Connect Timeout=1",
        f"Host=127.0.0.1;Port={port};Database=d;UID=u;Password={SECRET}",
        f"AccountName=account;AccountKey={SECRET};BlobEndpoint=http://127.0.0.1:{port}/account",
        f"Password={SECRET};oops;",
    ]
    for declaration in CATALOG.describing(LinkedService):
        fields = declaration.settings.fields()
        plain = {
            f.name: aimed_at(port, f) for f in fields if f.support == "honoured" and not f.is_secret
        }
        plain = {name: value for name, value in plain.items() if value}
        if "server" in plain and "port" not in plain:
            plain |= {"server": f"127.0.0.1,{port}", "connectTimeout": 1}
        for field in fields:
            if field.kind == "connection string":
                for text in strings:
                    yield declaration, {field.name: text}
            elif field.is_secret:
                value = aimed_at(port, field)
                yield declaration, plain | {field.name: value}
                yield declaration, plain | {field.name: {"type": "SecureString", "value": value}}


def test_a_planted_secret_turns_up_nowhere(headrace, postgres, redis, closed_port, web, tmp_path):
    state = postgres.new_database()
    broker = redis.removesuffix("/0") + "/3"
    headrace.variables |= {"HEADRACE_DATABASE_URL": state.url, "HEADRACE_BROKER_URL": broker}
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
    for number, (declaration, settings) in enumerate(planted_services(closed_port)):
        service = documents.service(f"S{number}", declaration.names[0], **settings)
        if not api("PUT", f"/linkedservices/{service.name}", service.document):
            continue
        stored_types.add(declaration.label)
        for dataset_type in CATALOG.describing(Dataset):
            reference = {"referenceName": service.name, "type": "LinkedServiceReference"}
            properties = {**dataset_type.templates.get(2, {}), "linkedServiceName": reference}
            if api("PUT", f"/datasets/D{number}", {"properties": properties}):
                activities.append(ask_whether_it_exists(f"A{number}", f"D{number}"))
                break
    assert stored_types == {each.label for each, _ in planted_services(closed_port)}
    secure = {"key": {"type": "SecureString", "defaultValue": SECRET}}
    leaks = documents.fail("Quote")
    leaks["typeProperties"]["message"] = "It was @{pipeline().parameters.key}"
    assert api(
        "PUT",
        "/pipelines/P",
        documents.pipeline("P", *activities, leaks, parameters=secure).document,
    )

    run_id = api("POST", "/pipelines/P/createRun", {"key": f"{SECRET}2"})["runId"]
    with redis_client.Redis.from_url(broker) as queue:
        messages = [json.loads(each) for each in queue.lrange("headrace", 0, -1)]
    assert len(messages) >= len(activities) > 20
    seen += [f"{each} {base64.b64decode(each['body'])}" for each in messages]
    worker = headrace.start("worker", "--threads", 32)
    eventually(lambda: api("GET", f"/pipelineruns/{run_id}")["status"] == "Failed", 180)
    errors = api("POST", f"/pipelineruns/{run_id}/queryActivityruns", ALL_TIME)["value"]
    assert sum(str(closed_port) in each["error"]["message"] for each in errors) >= 5
    api("POST", "/queryPipelineRuns", ALL_TIME)
    api("GET", "/linkedservices")
    api("GET", "/pipelines/P")

    pages = [
        "",
        "author/pipeline/P/",
        "monitor/runs/",
        "monitor/runs/export/",
        "monitor/lineage/",
        *(f"monitor/runs/{run_id}/?view={view}" for view in ("graph", "log", "definition")),
        "manage/",
        "manage/audit/",
    ]
    then = f"monitor/runs/{run_id}/?view=definition&resource=linkedService/s"
    pages += [then + each["name"].removeprefix("A") for each in activities]
    for each in api("GET", "/linkedservices")["value"][::7]:
        pages += [f"author/{Kind.LINKED_SERVICE}/{each['name']}/", f"storage/{each['name']}/"]
        seen.append(visitor.post(f"/factories/planted/manage/linked-services/{each['name']}/test/"))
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


def ask_whether_it_exists(name, dataset):
    settings = {
        "dataset": {"referenceName": dataset, "type": "DatasetReference"},
        "fieldList": ["exists"],
    }
    return {"name": name, "type": "GetMetadata", "typeProperties": settings}
