import copy as copying

import pytest

from factories.definitions.editing import value_at
from factories.definitions.folder import read_folder
from factories.definitions.resources import Definitions, Kind, Resource
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.support.documents import after, copy, csv, fail, lake, pipeline, resource, wait
from tests.support.needs import shared

DECLARED = {
    "parameters": {"table": {"type": "String"}},
    "variables": {"total": {"type": "String"}, "names": {"type": "Array"}},
}
TRUE = {"type": "Expression", "value": "@true"}


def findings(*resources):
    """Without what Headrace cannot run, which is no fault of the factory."""
    report = validate(Definitions(2, resources), CATALOG)
    found = (each for each in report.findings if not each.unsupported)
    return [f"{each.severity} {each.place.json_path}: {each.message}" for each in found]


def activity(name, type_name, needs=(), **settings):
    return {"name": name, "type": type_name, "typeProperties": settings, **after(*needs)}


def loop(name, *inner, needs=(), items="@range(0, 2)", **settings):
    return activity(name, "ForEach", needs, items=items, activities=list(inner), **settings)


def until(name, *inner, expression=TRUE):
    return activity(name, "Until", expression=expression, activities=list(inner))


def branch(name, *inner):
    return activity(name, "IfCondition", expression=TRUE, ifTrueActivities=list(inner))


def setter(variable, value="x", type_name="SetVariable", **settings):
    return activity("Set", type_name, variableName=variable, value=value, **settings)


def reader(source, *needs):
    return wait("Reader", f"@activity('{source}').output.n", **after(*needs))


def inactive(each):
    return {**each, "state": "Inactive"}


FAULTS = [
    ("error", "waitTimeInSeconds: At character 7", [wait("A", "@add(1")]),
    ("error", "Did you mean 'length'?", [wait("A", "@lenght('a')")]),
    ("error", "add cannot take 3 arguments", [wait("A", "@add(1, 2, 3)")]),
    ("error", "Did you mean 'table'?", [wait("A", "@pipeline().parameters['tabel']")]),
    ("error", "policy.retry: At", [wait("A", policy={"retry": "@variables('totl')"})]),
    ("error", "Did you mean 'Load'?", [wait("Load"), reader("Lod", "Load")]),
    ("error", "not an ancestor of 'Reader'", [wait("A"), reader("A")]),
    ("error", "not an ancestor", [loop("L", reader("L"))]),
    ("error", "not an ancestor", [until("U", wait("A")), reader("A")]),
    ("error", "only inside a ForEach", [loop("L", wait("A"), items="@item()")]),
    ("error", "only inside a ForEach", [until("U", wait("A", "@item()"))]),
    ("error", "only inside", [activity("F", "Filter", items="@item()", condition=TRUE)]),
    ("error", "the variable that it sets", [setter("total", "@{variables('TOTAL')}")]),
    ("error", "variableName: There is no variable", [setter("totl")]),
    ("error", "span all containers", [wait("A"), loop("L", wait("a"))]),
    ("warning", "no global parameter 'g'", [wait("A", "@pipeline().globalParameters.g")]),
    ("warning", "Did you mean 'RunId'?", [wait("A", "@pipeline().RunIdd")]),
    ("warning", "needs a number here", [wait("A", "@add('1', 2)")]),
    ("warning", "time zone", [setter("total", "@convertFromUtc(utcNow(), 'CET')")]),
    ("warning", "belongs in a dataset", [wait("A", "@dataset().n")]),
    ("warning", "is inside 'If'", [branch("If", wait("A")), reader("A", "If")]),
    ("warning", "is inactive", [inactive(wait("A")), reader("A", "A")]),
    ("warning", "run at once and share", [loop("L", branch("If", setter("total")))]),
    ("warning", "not an Array", [setter("total", type_name="AppendVariable")]),
    ("warning", "refuse ForEach inside ForEach", [loop("L", loop("M", wait("A")))]),
    ("warning", "more than 120 activities", [wait(f"W{index}") for index in range(121)]),
    ("warning", "a Fail activity never does", [fail("F"), wait("A", **after("F"))]),
    ("warning", "nothing would skip it", [wait("A"), wait("B", **after(("A", "Skipped")))]),
    (
        "warning",
        "'Join' can never run, because it needs 'A' to end in two different ways",
        [
            wait("A"),
            wait("Good", **after("A")),
            wait("Bad", **after(("A", "Failed"))),
            wait("Join", **after("Good", ("Bad", "Completed"))),
            wait("Later", **after("Join", "A")),
        ],
    ),
    (
        "warning",
        "'Handler' can never run",
        [
            wait("A"),
            wait("B", **after("A")),
            wait("Handler", **after(("A", "Failed"), ("B", "Failed"))),
        ],
    ),
]
SOUND = [
    [wait("A"), wait("B", **after("A")), loop("L", branch("If", reader("a")), needs=["B"])],
    [until("U", wait("A"), expression="@activity('A').output.done"), reader("A", "U")],
    [activity("F", "Filter", items="@variables('names')", condition="@empty(item())")],
    [loop("L", setter("total", "@item()"), isSequential=True)],
    [loop("L", setter("names", "@length(variables('names'))", "AppendVariable"))],
    [setter("pipelineReturnValue", [], setSystemVariable=True)],
    [wait("A", "@coalesce(pipeline().parameters?.absent, pipeline()?.Other, 1)")],
    [wait("A", "@length(sort(range(0, 2)))", description="@nope(")],
    [inactive(loop("L", wait("A", "@nope(")))],
    [
        wait("A"),
        wait("B", **after("A")),
        wait("Handler", **after(("A", "Completed"), ("B", "Failed", "Skipped"))),
        wait("Else", **after(("A", "Failed"), ("B", "Skipped"))),
    ],
]


@pytest.mark.parametrize(("severity", "words", "activities"), FAULTS)
def test_a_fault_is_the_only_finding(severity, words, activities):
    [finding] = findings(pipeline("P", *activities, **DECLARED))
    assert finding.startswith(severity)
    assert words in finding


@pytest.mark.parametrize("activities", SOUND)
def test_a_sound_pipeline_has_no_finding(activities):
    assert findings(pipeline("P", *activities, **DECLARED)) == []


def copying_from(path, given, **declared):
    source, step = csv("In", path), copy("C")
    source.document["properties"]["parameters"] = declared
    step["inputs"][0]["parameters"] = given
    return [lake(), source, csv("Out", "out/a.csv"), pipeline("P", step)]


@pytest.mark.parametrize(
    ("path", "given", "expected"),
    [
        ("in/@dataset().file", {}, "error $.properties.activities[0].inputs[0]: The dataset 'In'"),
        ("in/@dataset().fiel", {"file": "a"}, "no dataset parameter 'fiel'. Did you mean 'file'?"),
        ("in/a.csv", {"fiel": "a"}, "warning $.properties.activities[0].inputs[0].parameters.fiel"),
        ("in/@pipeline().RunId", {}, "warning $.properties.typeProperties.location.fileName"),
    ],
)
def test_a_dataset_and_its_reference_must_agree(path, given, expected):
    [finding] = findings(*copying_from(path, given, file={"type": "String"}))
    assert expected in finding


def test_a_child_pipeline_is_checked_against_its_call():
    child = pipeline("Child", wait("A"), parameters={"n": {"type": "Int"}, "m": {"type": "Int"}})
    reference = {"referenceName": "Child", "type": "PipelineReference"}
    call = activity("Call", "ExecutePipeline", pipeline=reference, parameters={"N": "many"})
    wrong, missing = findings(child, pipeline("P", call))
    assert wrong.startswith("warning $.properties.activities[0].typeProperties.parameters.N")
    assert "'m' of the pipeline 'Child' has no default" in missing


def test_a_declared_global_parameter_is_known():
    known = resource(Kind.GLOBAL_PARAMETERS, "default", {"G": {"type": "int", "value": 1}})
    assert findings(known, pipeline("P", wait("A", "@pipeline().globalParameters.g"))) == []


def test_no_damage_to_a_pipeline_crashes_validation():
    inner = branch("If", setter("total", "@activity('A').output[pipeline().parameters.table]"))
    sound = pipeline("P", wait("A"), loop("L", inner, needs=["A"], batchCount=1), **DECLARED)
    assert findings(sound) == []
    for node in list(sound.properties.walk()):
        for junk in (None, 7, "@x(", [], [[]], {}, True):
            document = copying.deepcopy(sound.document)
            value_at(document, node.place.path[:-1])[node.place.path[-1]] = junk
            findings(Resource(sound.kind, sound.name, document))


def test_real_factories_have_no_errors_but_for_names_that_are_really_absent():
    errors = {
        finding.message
        for path in shared("corpus/v2").glob("*/")
        if path.is_dir()
        for finding in validate(read_folder(path).definitions, CATALOG).errors
    }
    [other] = [each for each in errors if not (each.startswith("There is no ") and "named" in each)]
    assert "there is no activity 'copy data from SQL server to ADL2'" in other
