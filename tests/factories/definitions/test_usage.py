import pytest

from factories.definitions.folder import read_folder
from factories.definitions.references import target_keys
from factories.definitions.resources import Definitions, Kind
from factories.definitions.search import search
from factories.definitions.usage import mentions, usages_of
from runner.catalog import CATALOG
from tests.support.documents import copy, csv, pipeline, resource, service, slice_copy, wait
from tests.support.needs import shared


def named(each):
    return sorted(mention.key for mention in mentions(each))


def test_a_usage_names_the_innermost_activity_even_if_it_is_inactive():
    inner = copy("Load", state="Inactive")
    loop = {"name": "Loop", "type": "ForEach", "typeProperties": {"activities": [inner]}}
    [usage] = usages_of("dataset/out", Definitions(2, [pipeline("P", loop)]))
    assert (usage.user.name, usage.activity, usage.field) == ("P", "Load", "outputs")


def test_version_1s_bare_names_count_but_not_a_pipelines_own_datasets():
    hive = slice_copy("H") | {"linkedServiceName": "Cluster"}
    hive["typeProperties"] = {"scriptLinkedService": "Lake", "defines": {"linkedServiceName": "x"}}
    assert named(pipeline("P", hive, datasets=[{"name": "out"}])) == [
        "dataset/in",
        "linkedService/cluster",
        "linkedService/lake",
    ]
    cluster = service("C", "HDInsightOnDemand", additionalLinkedServiceNames=["A"], gatewayName="G")
    assert named(cluster) == ["gateway/g", "linkedService/a"]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_all_that_a_run_of_the_corpus_follows_is_a_mention(version):
    folders = [each for each in shared(f"corpus/{version}").iterdir() if each.is_dir()]
    resources = [each for folder in folders for each in read_folder(folder).definitions]
    assert len(resources) > 20
    for each in resources:
        if not each.properties.get("datasets").present:
            assert set(target_keys(each)) <= set(named(each)), each.key


def test_search_finds_sql_expressions_and_declared_names_but_no_secret():
    query = {"type": "SqlSource", "sqlReaderQuery": "SELECT 1\n  FROM   hunter"}
    definitions = Definitions(
        2,
        [
            pipeline(
                "P", copy("C", source=query), wait("W", "@hunter()"), parameters={"Hunter": {}}
            ),
            csv("D", "in/a", "Db"),
            service("Db", "SqlServer", connectionString="Server=a;Password=hunter2!"),
            resource(Kind.GLOBAL_PARAMETERS, "default", {"dbPassword": {"value": "hunter2!"}}),
        ],
    )

    def found(words):
        return [(h.activity, h.field, h.match) for h in search(words, definitions, CATALOG, most=9)]

    assert found("HUNTER") == [
        ("C", "sqlReaderQuery", "hunter"),
        ("W", "waitTimeInSeconds", "hunter"),
        ("", "Hunter", "Hunter"),
    ]
    assert found("1 from") == [("C", "sqlReaderQuery", "1\n  FROM")]
    assert found("hunter2") == found("(.*") == found(" ") == []
