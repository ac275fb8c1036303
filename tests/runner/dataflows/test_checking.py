import subprocess
import sys

import pytest

from factories.definitions.resources import Definitions
from factories.validation.report import validate
from runner.catalog import CATALOG
from runner.dataflows.inspection import graph
from tests.runner.dataflows.harness import CSV, flow, source
from tests.support.documents import pipeline, service, write_factory
from tests.support.needs import PROJECT
from tests.support.readiness import needs

FIXED = source("s", "id as integer, name as string", "allowSchemaDrift: false")
SINK = f"\nx sink({CSV}, folderPath: 'out') ~> o"


def runs(name="Flow", **given):
    reference = {"referenceName": name, "type": "DataFlowReference", **given}
    return pipeline(
        "P", {"name": "Run", "type": "ExecuteDataFlow", "typeProperties": {"dataflow": reference}}
    )


@pytest.mark.parametrize(
    ("step", "line", "column", "said"),
    [
        ("s derive(a = 1 +) ~> x", 2, 17, "Expected a value, but found ')'"),
        ("s derive(a = 1,\n  b = nme) ~> x", 3, 7, "no column 'nme'. Did you mean 'name'?"),
        ("s filter(id) ~> x", 2, 10, "must be true or false"),
        ("t filter(true) ~> x", 2, 1, "no step named 't'"),
        ("x filter(true) ~> x", 2, 1, "feed each other"),
        ("s aggregate(a = id + count()) ~> x", 2, 1, "neither grouped by"),
        ("s, s join(id == id) ~> x", 2, 11, "Several columns are named 'id'"),
        ("s derive(a = $p) ~> x", 2, 14, "no parameter '$p'"),
    ],
)
def test_an_error_has_its_step_line_and_column(lab, step, line, column, said):
    [problem] = lab.analyse(FIXED + step + SINK).problems
    assert (problem.step, problem.line, problem.column) == ("x", line, column)
    assert problem.finding.severity == "error"
    assert said in problem.finding.message


@pytest.mark.parametrize("count", [190, 490])
def test_a_chain_too_long_to_compile_is_refused_in_a_sinks_option_too(lab, count):
    script = FIXED + f"s sink({CSV}, folderPath: toString(1{' / 1' * count})) ~> o"
    [problem] = lab.problems(script)
    assert "so long an expression" in problem


def test_validate_names_all_that_is_lacking(lab):
    script = source("s", more="enableCdc: true") + (
        "s derive(each(match(type == 'long'), $$ = blake2b(8, $$))) ~> d\n"
        "d, s join(true(), matchType: 'fuzzy') ~> x\n"
        f"x sink({CSV}, errorHandlingOption: 'allErrors') ~> o"
    )
    report = validate(Definitions(2, [*lab.resources, flow(script), runs()]), CATALOG)
    assert report.errors == []
    assert report.pipelines[0].unsupported == [
        "'enableCdc' in a data flow",
        "errorHandlingOption: 'allErrors' in a data flow",
        "matchType: 'fuzzy' in a data flow",
        "the data flow function 'blake2b'",
    ]


def test_an_activitys_parameters_are_checked(lab):
    script = "parameters{ least as integer }\n" + FIXED + "s filter(id > $least) ~> x" + SINK
    found = validate(
        Definitions(2, [*lab.resources, flow(script), runs(parameters={"lest": 1})]), CATALOG
    )
    messages = " ".join(each.message for each in found.findings if each.is_fatal)
    assert "'least' needs a value" in messages
    assert "no parameter 'lest'. Did you mean 'least'?" in messages


def test_the_graph_and_the_schemas_need_no_data(lab):
    script = (
        FIXED
        + "s split(id > 1) ~> p@(big, small)\np@big aggregate(groupBy(name), n = sum(id)) ~> x"
    )
    steps = graph(flow(script))
    assert [(each.name, each.inputs, each.branches) for each in steps[1:]] == [
        ("p", ("s",), ("big", "small")),
        ("x", ("p@big",), ()),
    ]
    assert script[slice(*steps[1].span)] == "s split(id > 1) ~> p@(big, small)"
    schemas = lab.analyse(script).schemas
    assert list(schemas) == ["s", "p@big", "p@small", "x"]
    assert [(each.name, each.type) for each in schemas["x"]] == [("name", "string"), ("n", "long")]


def test_a_preview_reads_only_the_first_rows_and_shows_policies(lab):
    lab.put(s="id,name\n1,a\n2,b\nbad,c\n")
    shown = lab.preview(FIXED + "s alterRow(deleteIf(id == 2)) ~> x" + SINK, "o", source_rows=2)
    assert (shown.rows, shown.policies) == ([[1, "a"], [2, "b"]], ["insert", "delete"])
    assert lab.files("out") == {}


def test_the_readiness_report_lists_what_the_sources_read(lab, tmp_path):
    script = (
        f"parameters{{ day as string }}\nsource({CSV}, "
        f'wildcardPaths: [("in/{{$day}}/*.csv")]) ~> s\n'
        "source(format: 'query', query: 'SELECT * FROM sales.Shops') ~> q\n"
        "s, q union() ~> x\nx sink(format: 'table', tableName: 'Made') ~> o"
    )
    folder = write_factory(
        tmp_path / "f", *lab.resources, flow(script), runs(parameters={"day": "'mon'"})
    )
    assert sorted(needs(folder)) == [
        ("missing", "file", "local/storage/lake/c/in/mon/*.csv"),
        ("missing", "table", "local/sql/db/sales.Shops.sql"),
    ]


def test_the_catalog_loads_nothing_of_the_engine():
    code = (
        "import sys, runner.catalog, runner.needs.report; print([m for "
        "m in sys.modules if 'dataflows' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT).strip() == b"[]"


def test_the_example_passes_its_own_tests(headrace):
    assert "4 tests, none failed." in headrace("test", headrace.example("customer-history")).stdout


@pytest.mark.parametrize(
    ("kind", "count"), [("MySql", 1), ("AzurePostgreSql", 0), ("SqlServer", 0)]
)
def test_updates_are_refused_where_a_database_takes_only_inserts(lab, kind, count):
    lab.resources[1] = service("Db", kind, connectionString="Server=s;Database=db")
    script = FIXED + "s sink(format: 'table', tableName: 't', updateable: true, keys: ['id']) ~> o"
    assert ["more than insert" in each for each in lab.problems(script)] == [True] * count
