import base64
import json

import pytest

from factories.definitions.errors import DefinitionError
from runner.errors import Cancelled
from runner.stores.base import LocalFolders
from tests.runner.copy.harness import mapped, table
from tests.support.web import CLIENT_SECRET, reply


def page(n, *, headers=None, **members):
    return reply(200, {"n": n, **members}, **(headers or {}))


@pytest.mark.parametrize(
    ("rules", "first", "second"),
    [
        ({"AbsoluteUrl": "$.next"}, page(1, next="items?p=2"), "/items?p=2"),
        ({"AbsoluteUrl": "$['@a.b']"}, page(1, **{"@a.b": "/items?p=2"}), "/items?p=2"),
        ({"AbsoluteUrl": "Headers['X-On']"}, page(1, headers={"x_on": "?p=2"}), "/items?p=2"),
        ({"QueryParameters.p": "$.at.id"}, page(1, at={"id": "a b&c"}), "/items?k=v&p=a%20b%26c"),
        ({"QueryParameters['k']": "Headers.On"}, page(1, headers={"On": 0}), "/items?k=0"),
        ({"QueryParameters.p": "$.at", "supportRFC5988": "true"}, page(1, at=0), "/items?k=v&p=0"),
        (
            None,
            page(1, headers={"Link": '<?p=0>; rel="prev", <?p=2,3>; title="a,b"; rel="last next"'}),
            "/items?p=2,3",
        ),
    ],
)
def test_a_reply_leads_to_the_next_page(site, pauses, rules, first, second):
    site.server.on("/items", first, page(2))
    assert site.numbers(rules, "items?k=v", requestInterval="00.00:00:00.010") == [1, 2]
    assert site.server.calls == ["GET /items?k=v", f"GET {second}"]
    assert (pauses, site.warnings) == ([0.01], "")


@pytest.mark.parametrize("ends", [{}, {"EndCondition:$.next": "NonExist"}])
def test_an_error_told_with_status_200_is_not_taken_for_the_last_page(site, ends):
    site.server.on("/items", page(1, next="items?p=2"), reply(200, {"error": "quota"}))
    assert "'error' in place of records" in site.fail(
        **site.paged({"AbsoluteUrl": "$.next"} | ends)
    )


def test_an_error_that_a_rule_expects_ends_the_paging(site):
    site.server.on("/items", page(1, next="items?p=2"), page(2, error="No more."))
    assert site.numbers({"AbsoluteUrl": "$.next", "EndCondition:$.error": "Exist"}) == [1, 2]


def test_a_blank_page_ends_the_paging_with_a_warning(site):
    site.server.on("/items", page(1, next="items?p=2"), reply(200, ""))
    assert site.numbers({"AbsoluteUrl": "$.next"}) == [1]
    assert "page 2 was blank" in site.warnings


def test_a_header_is_carried_on_with_the_same_post(site):
    site.server.on("/items", page(1, token="t"), page(2, token=None))
    asked = {"requestMethod": "Post", "requestBody": "{}", "additionalHeaders": {"Accept": "x/y"}}
    assert site.numbers({"Headers.X-Page": "$.token"}, **asked) == [1, 2]
    assert [
        (got.method, got.body, got.headers["X-Page"], got.headers["Accept"])
        for got in site.server.received
    ] == [("POST", b"{}", token, "application/json") for token in (None, "t")]


@pytest.mark.parametrize("key", ["AbsoluteUrl.{v}", "QueryParameters.{v}", "Headers.{v}"])
def test_a_range_fills_its_name_in_and_includes_its_end(site, key):
    site.server.on("/items", page(1), page(2), page(3))
    site.numbers({key: "RANGE:0:20:10"}, "items?at={v}", additionalHeaders={"At": "#{v}"})
    assert [(got.target, got.headers["At"]) for got in site.server.received] == [
        (f"/items?at={at}", f"#{at}") for at in (0, 10, 20)
    ]


@pytest.mark.parametrize(
    ("end", "last", "copied"),
    [
        ({"EndCondition:$.data": "Empty"}, page(2, data=[]), [1, 2]),
        ({"EndCondition:$.data": "NonExist"}, page(2), [1, 2]),
        ({"EndCondition:$.done": "Exist"}, page(2, done=0), [1, 2]),
        ({"EndCondition:$.done": "Const:True"}, page(2, done=True), [1, 2]),
        ({"EndCondition:headers.Last": "Const:1"}, page(2, headers={"Last": 1}), [1, 2]),
        ({"MaxRequestNumber": "2"}, page(2), [1, 2]),
        ({"MaxRequestNumber": ""}, reply(204), [1]),
        ({}, reply(200, []), [1]),
    ],
)
def test_an_open_range_ends(site, end, last, copied):
    site.server.on("/items", page(1, data=[0]), last, reply(500))
    assert site.numbers({"QueryParameters.p": "RANGE:1::1", **end}) == copied
    assert site.server.calls == ["GET /items?p=1", "GET /items?p=2"]


def test_links_are_not_followed_when_that_is_turned_off(site):
    site.server.on("/items", page(1, headers={"Link": "<?p=2>; rel=next"}))
    assert site.numbers({"SupportRFC5988": "false"}) == [1]


@pytest.mark.parametrize(
    ("rules", "answer", "said"),
    [
        ({"AbsoluteUrl": "$.next"}, page(1, next="?p=2"), "read already"),
        ({"Headers.At": "$.next"}, page(1, next="same"), "read already"),
        ({"QueryParameters.p": "RANGE:1::1"}, page(1), "same as the page before"),
        ({"QueryParameters.{p}": "RANGE:1:5:1"}, page(1), "no URL or header holds that"),
        ({"AbsoluteUrl": "$.nextlink"}, page(1, nextLink="?p=2"), "which has $['nextLink']"),
        ({"AbsoluteUrl": "$.next"}, page(1, paging={"next": "?p=2"}), "$['paging']['next']"),
        ({"AbsoluteUrl": "$.@odata.nextLink"}, page(1, **{"@odata.nextLink": "?p"}), "which has"),
        ({"AbsoluteUrl": "$.next"}, page(1, next={"href": "?p=2"}), "must give one value"),
        (None, reply(200, "<html>Sign in</html>"), "page 1, line 1"),
        (None, reply(404, "No such list"), "404 Not Found: No such list"),
    ],
)
def test_paging_that_cannot_be_right_fails_and_writes_nothing(site, rules, answer, said):
    site.server.on("/items", answer)
    assert said in site.fail(**site.paged(rules))
    assert site.files("out") == {}


def test_a_rule_that_matches_nothing_on_the_only_page_is_told_of(site):
    site.server.on("/items", page(1, hasNext=False))
    assert site.numbers({"AbsoluteUrl": "$.next"}) == [1]
    assert "$.next matches nothing on the first page" in site.warnings


@pytest.mark.parametrize(
    "rules",
    [
        {"NextUrl": "$.next"},
        {"AbsoluteUrl": "next"},
        {"AbsoluteUrl": "$.links[*].href"},
        {"QueryParameters.p": "RANGE:1:9:0"},
        {"QueryParameters.p": "RANGE:1:9:1", "Headers.h": "$.h"},
        {"EndCondition:$.a": "Null"},
    ],
)
def test_a_rule_that_is_not_understood_is_refused(site, rules):
    with pytest.raises(DefinitionError, match="paginationRules"):
        site.numbers(rules)


def test_credentials_do_not_follow_a_link_to_another_origin(site, web):
    other = web.serve()
    site.link(
        "RestService",
        authenticationType="Basic",
        userName="me",
        password="mine",
        authHeaders={"X-Own": {"type": "SecureString", "value": "own"}},
    )
    site.server.on("/items", page(1, next=other.on("/b", page(2, next=f"{site.server.url}/c"))))
    site.server.on("/c", page(3))
    assert site.numbers({"AbsoluteUrl": "$.next"}, additionalHeaders={"X-More": "more"}) == [
        1,
        2,
        3,
    ]

    def secrets(got):
        return [got.headers[name] for name in ("Authorization", "X-Own", "X-More")]

    own = [f"Basic {base64.b64encode(b'me:mine').decode()}", "own", "more"]
    assert list(map(secrets, site.server.received)) == [own, own]
    assert secrets(other.received[0]) == [None] * 3
    assert "must stay on" in site.fail(**site.paged(None, f"{other.url}/b"))


def test_a_token_is_fetched_once_and_again_when_it_has_expired(site):
    tokens = [reply(200, {"access_token": each}) for each in ("first-token", "second-token")]
    site.link(
        "RestService",
        authenticationType="OAuth2ClientCredential",
        tokenEndpoint=site.server.on("/token", *tokens),
        clientId="me",
        clientSecret="a&b",
        scope="read",
    )
    site.server.on("/items", page(1, next="?2"), page(2, next="?3"), reply(401), page(3))
    assert site.numbers({"AbsoluteUrl": "$.next"}) == [1, 2, 3]
    sent = [got.headers["Authorization"] for got in site.server.received if got.method == "GET"]
    assert sent == ["Bearer first-token"] * 3 + ["Bearer second-token"]
    form = b"grant_type=client_credentials&client_id=me&client_secret=a%26b&scope=read"
    assert site.server.received[0].body == form
    assert "second-token" in site.context.connector.secrets


def test_faults_that_pass_are_waited_out_and_no_row_comes_twice(site, pauses):
    cut = reply(200, '[{"n": 1}, {"n"', Content_Length=99)
    site.server.on("/items", reply(429, Retry_After=7), reply(502), cut, reply(200, [{"n": 1}]))
    assert site.numbers() == [1]
    assert pauses == [7, 1, 2]


@pytest.mark.parametrize(
    ("method", "answer", "tries"),
    [
        ("GET", reply(500), 4),
        ("GET", reply(400), 1),
        ("GET", reply(429, Retry_After=9999), 1),
        ("POST", reply(500), 1),
        ("POST", reply(429), 4),
    ],
)
def test_a_request_is_repeated_only_where_that_is_safe(site, method, answer, tries):
    site.server.on("/items", answer)
    assert "cannot read page 1" in site.fail(**site.paged(requestMethod=method))
    assert len(site.server.received) == tries


def test_a_cancel_ends_the_pause_between_pages(site, monkeypatch):
    monkeypatch.undo()
    site.server.on("/items", page(1, next="?2"))

    def cancel_once_read(event, context):
        if context.reports[-1]["dataRead"]:
            context.cancel.cancel()

    asked = site.paged({"AbsoluteUrl": "$.next"}, requestInterval="10:00:00")
    with pytest.raises(Cancelled):
        site.copy(**asked, on_event=cancel_once_read)
    assert len(site.server.received) == 1


def test_the_items_of_every_page_load_a_table_exactly(site, postgres):
    database = postgres.new_database()
    database.run("CREATE TABLE t (price numeric(30, 20))")
    site.services.append(database.linked_service("Database"))
    first = '{"value": [{"p": 0.10000000000000000001}, {"p": 2}], "next": "?2"}'
    site.server.on("/items", reply(200, first), reply(200, {"value": [{"p": None}]}))
    output = site.copy(
        site.rest(paginationRules={"AbsoluteUrl": "$.next"}),
        table("t"),
        source={"type": "RestSource", "paginationRules": {"supportRFC5988": "true"}},
        translator={
            "collectionReference": "$.value",
            "mappings": [{"source": {"path": "p"}, "sink": {"name": "price"}}],
        },
    )
    assert (output["rowsRead"], output["rowsCopied"]) == (2, 3)
    prices = [row[0] for row in database.run("SELECT price::text FROM t")]
    assert prices == ["0.10000000000000000001", "2.00000000000000000000", None]


def test_pages_become_one_json_file_with_any_additional_columns(site):
    site.server.on("/items", page(1.50, tags=["a"], headers={"Link": "<?2>; rel=next"}), page(2))
    location = {"type": "FileServerLocation", "folderPath": "out"}
    writes = {
        "type": "Json",
        "linkedServiceName": "Files",
        "typeProperties": {"location": location},
    }
    source = {"type": "RestSource", "additionalColumns": [{"name": "day", "value": "1"}]}
    site.copy(site.rest(), writes, source=source)
    [(name, text)] = site.files("out").items()
    assert name.endswith(".json")
    assert list(map(json.loads, text.splitlines())) == [
        {"n": 1.5, "tags": ["a"], "day": "1"},
        {"n": 2, "day": "1"},
    ]


def test_in_local_mode_each_page_is_a_file_named_by_its_query(site, web):
    site.local = LocalFolders.under(site.root)
    site.link("RestService", url="https://api.test/v1", authenticationType="ManagedServiceIdentity")
    site.put("local/http/api.test/v1/items.json", '{"n": 1, "next": "b"}')
    asked = ({"QueryParameters.after": "$.next"}, "items?size=5&api_key=hidden")
    assert "items@after=b&size=5" in site.fail(**site.paged(*asked))
    site.put("local/http/api.test/v1/items@after=b&size=5.json", '{"n": 2}')
    site.copy(**site.paged(*asked))
    assert site.files(".headrace/storage/Files/out")["n.csv"].split() == ["1", "2"]
    assert web.looked_up == []


@pytest.mark.parametrize(
    "answer",
    [
        reply(200, [{"n": 1}]),
        page(1, data={"items": [{"k": 1}]}),
        page(1),
        page(1, tags=["a"], note=None),
    ],
)
def test_a_range_that_the_server_ignores_doubles_no_records(site, answer):
    site.server.on("/items", answer)
    assert "copied twice" in site.fail(**site.paged({"QueryParameters.p": "RANGE:1:3:1"}))
    assert site.files("out") == {}


def test_the_empty_pages_at_the_end_of_a_range_may_be_alike(site):
    site.server.on("/items", page(1, data=[{"k": 1}]), page(0, data=[], links=[{"rel": "up"}]))
    assert site.numbers({"QueryParameters.p": "RANGE:1:3:1"}) == [1, 0, 0]
    assert "same as the one before" in site.warnings


@pytest.mark.parametrize("past", [page(None), reply(200, {"message": "No more"})])
def test_pages_that_lack_the_first_ones_values_may_be_alike(site, past):
    site.server.on("/items", page([{"k": 1}]), past)
    asked = site.paged({"QueryParameters.p": "RANGE:1:3:1"})
    translator = {"collectionReference": "$.n", **mapped(({"path": "k"}, "k"))}
    assert site.copy(**asked | {"translator": translator})["rowsCopied"] == 1


def as_principal(site, azure, **credential):
    site.permissions = azure.permissions
    who = {"tenant": "tenant", "servicePrincipalId": "app", "aadResourceId": "api://orders"}
    site.link("RestService", authenticationType="AadServicePrincipal", **who, **credential)


@pytest.mark.parametrize("has_certificate", [False, True])
def test_a_service_principal_signs_in_once_and_again_when_refused(
    site, web, azure, has_certificate
):
    certificate = {
        "servicePrincipalCredentialType": "ServicePrincipalCert",
        "servicePrincipalEmbeddedCert": web.pfx("app", "locked"),
        "servicePrincipalEmbeddedCertPassword": "locked",
    }
    as_principal(
        site, azure, **certificate if has_certificate else {"servicePrincipalKey": CLIENT_SECRET}
    )
    site.server.on("/items", page(1, next="?2"), page(2, next="?3"), reply(401), page(3))
    assert site.numbers({"AbsoluteUrl": "$.next"}) == [1, 2, 3]
    token = "app@api://orders/.default"
    assert {got.headers["Authorization"] for got in site.server.received} == {f"Bearer {token}"}
    assert azure.authority.calls.count("POST /tenant/oauth2/v2.0/token") == 2
    assert token in site.context.connector.secrets


def test_a_service_principal_with_a_wrong_key_asks_for_no_page(site, azure):
    as_principal(site, azure, servicePrincipalKey="a-stale-key")
    assert "'Site': Cannot sign in as the service principal 'app'" in site.fail(**site.paged())
    assert site.server.received == []
    assert "a-stale-key" in site.context.connector.secrets
