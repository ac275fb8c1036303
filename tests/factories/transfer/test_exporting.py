import copy
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from factories.definitions.archives import zipped
from factories.definitions.connection_strings import MASK
from factories.definitions.editing import value_at
from factories.definitions.exporting import export
from factories.definitions.json_files import DISK
from factories.definitions.locating import find_factories
from factories.definitions.resources import Kind
from factories.definitions.secret_places import secrets_in
from factories.definitions.sources import read_source, read_uploads
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.support.documents import pipeline, resource, service, write_factory
from tests.support.needs import shared
from tests.support.templates import entry, entry_of, put_json, template, values

LAYOUTS = ["git", "arm"]


def there_and_back(source, layout):
    files = export(source, layout, CATALOG).files()
    version = source.folder.definitions.adf_version
    back = read_uploads({"a.zip": zipped(files)}, if_unclear=version)
    assert back.faults == []
    return b"".join(files.values()).decode(), back


@pytest.fixture(scope="module")
def corpus():
    found = (each for top in shared("corpus").glob("v*/*/") for each in find_factories(top, DISK))
    return [read_source(getattr(each, "path", each)) for each in found]


def with_secrets(each, make):
    """A copy of its document, with other text in the place of each secret."""
    document = copy.deepcopy(each.document)
    for secret in sorted(secrets_in(each, CATALOG), key=lambda s: s.span, reverse=True):
        *parents, last = secret.node.place.path
        holder = value_at(document, parents)
        holder[last] = holder[last][: secret.span[0]] + make + holder[last][secret.span[1] :]
    return document


@pytest.mark.parametrize("layout", LAYOUTS)
def test_real_factories_come_back_the_same_but_for_their_secrets(corpus, layout):
    compared = 0
    for source in corpus:
        _, back = there_and_back(source, layout)
        before, after = source.folder.definitions, back.folder.definitions
        assert after.adf_version == before.adf_version
        assert {each.key for each in after} == {each.key for each in before}
        for each in before:
            expected, found = with_secrets(each, MASK), after.get(each.key)
            if layout == "arm":
                expected = next(v for k, v in expected.items() if k.lower() == "properties")
                expected = {"name": each.name, "properties": expected}
            assert json.dumps(found.document) == json.dumps(expected), each.key
            compared += 1
        for path, document in source.side_files.items():
            if layout == "git":
                assert back.side_files[path] == document
            elif path.startswith("managedVirtualNetwork"):
                assert back.side_files[path].get("properties") == document.get("properties")
    assert len(corpus) > 70
    assert compared > 700


def test_no_secret_of_a_real_factory_is_exported(corpus):
    planted = 0
    for source in corpus:
        files = {
            f"{each.kind}/{number}.json": json.dumps(
                with_secrets(each, "Planted0Secret0Value0")
            ).encode()
            for number, each in enumerate(source.folder.definitions)
            if each.kind is not Kind.GLOBAL_PARAMETERS and secrets_in(each, CATALOG)
        }
        planted += len(files)
        for layout in LAYOUTS if files else ():
            assert (
                "Planted0" not in there_and_back(read_uploads({"a.zip": zipped(files)}), layout)[0]
            )
    assert planted > 50


def test_real_factories_validate_with_only_known_kinds_of_error(corpus):
    """Each kind was read against the files, and is a fault in them."""
    real = (
        "There is no ",
        "there is no activity",
        "already has the name",
        "The ARM template gave no value",
        "is not a time",
        "A name starts with",
        "Not valid JSON",
        "2014 preview",
        "A slice can have one producer",
        "'scheduler' must match",
    )
    for source in corpus:
        report = validate(
            source.folder.definitions, CATALOG, (b.error for b in source.folder.broken)
        )
        assert [e for e in report.errors if not any(each in e.message for each in real)] == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_secrets_are_left_out_wherever_they_stand(tmp_path, layout):
    custom = {"extendedProperties": {"storageAccountKey": "hush1", "sortKey": "Day"}}
    web = {"url": "https://example.com/a?sig=hush2", "headers": {"Authorization": "hush3"}}
    bodies = [
        {"body": "client_id=1&client_secret=hush 8&scope=x"},
        {"body": '{"user": "ann", "password": "hush9"}'},
        {"body": {"user": "ann", "apiKey": "hush10"}},
    ]
    write_factory(
        tmp_path,
        service("Db", "SqlServer", connectionString="Server=o'db;Password=hush4;Database=[x]"),
        service("Odd", "Unheard", clientSecret={"type": "SecureString", "value": "hush5"}),
        pipeline("P", *({"name": "A", "typeProperties": each} for each in (custom, web, *bodies))),
    )
    (tmp_path / "pipeline/Q.json").write_text('{"name": "Q", "properties": {}} // hush6')
    for name in ("dev", "prod"):
        shared_values = {"dbPassword": {"type": "string", "value": "hush7"}}
        put_json(
            tmp_path / f"factory/{name}.json", {"properties": {"globalParameters": shared_values}}
        )
    text, back = there_and_back(read_source(tmp_path), layout)
    assert "hush" not in text
    assert '"Day"' in text
    assert f"Server=o'db;Password={MASK};Database=[x]" in json.dumps(
        back.folder.definitions.get("linkedService/db").document
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_secure_parameter_is_left_out_where_nothing_else_marks_it(tmp_path, layout):
    uses = [
        "[concat('login ', parameters('word'))]",
        "[base64(parameters('word'))]",
        "a wordy note",
    ]
    document = template(
        entry("pipelines", "P", {"annotations": uses}), word={"type": "securestring"}
    )
    put_json(tmp_path / "a.json", document)
    put_json(tmp_path / "a.parameters.json", values(word="word"))
    _, back = there_and_back(read_source(tmp_path), layout)
    annotations = back.folder.definitions.get("pipeline/p").properties.get("annotations").value
    assert annotations == [f"login {MASK}", MASK, "a wordy note"]


@pytest.mark.parametrize(
    ("written", "given", "kept"),
    [
        ("[parameters('s')]", "Server=a;Database=b", "Server=a;Database=b"),
        ("[concat('Server=a;Pwd=', parameters('s'))]", "hush", "Server=a;Pwd=hush"),
        ("[concat('Pwd=x;Odd=', parameters('s'))]", "hush", f"Pwd=x;Odd={MASK}"),
    ],
)
def test_a_secure_parameter_stays_where_masking_covers_it(tmp_path, written, given, kept):
    database = entry_of(service("Db", "SqlServer", connectionString=written))
    put_json(tmp_path / "a.json", template(database, s={"type": "securestring"}))
    put_json(tmp_path / "a.parameters.json", values(s=given))
    assert read_source(tmp_path).resources(CATALOG) == [
        service("Db", "SqlServer", connectionString=kept)
    ]


def test_a_template_asks_for_each_secret_and_orders_its_resources(tmp_path):
    reference = {"referenceName": "db", "type": "LinkedServiceReference"}
    write_factory(
        tmp_path,
        service("Db", "SqlServer", connectionString="Server=a;Password=hush"),
        resource(Kind.DATASET, "Rows", {"type": "SqlServerTable", "linkedServiceName": reference}),
    )
    written, _ = export(read_source(tmp_path), "arm", CATALOG).documents.values()
    rows, database = written["resources"]
    assert rows["dependsOn"] == ["[concat(variables('factoryId'), '/linkedServices/Db')]"]
    assert database["properties"]["typeProperties"] == {
        "connectionString": "[concat('Server=a;Password=', parameters('Db_connectionString'))]"
    }
    assert written["parameters"]["Db_connectionString"].keys() == {"type", "metadata"}


@given(st.text("[]'a() ", max_size=8))
@example("[parameters('factoryName')]")
def test_any_text_survives_a_template(text):
    document = pipeline("It's", annotations=[text, {text: 1}]).document
    source = read_uploads({"p.json": json.dumps(document).encode()})
    [back] = there_and_back(source, "arm")[1].folder.definitions
    assert back.document == document


def test_names_that_windows_refuses_get_files_that_it_takes():
    entries = (entry("pipelines", name, {"activities": []}) for name in ("a|b", 'a"b', "CON"))
    source = read_uploads({"a.json": json.dumps(template(*entries)).encode()})
    assert list(export(source, "git", CATALOG).documents) == [
        "pipeline/a_b.json",
        "pipeline/a_b_2.json",
        "pipeline/_CON.json",
    ]
