from factories.environments.environment import LOCAL
from runner.engine.runs import start_pipeline
from runner.environments import local_folders
from runner.mocks.pins import set_pin
from runner.models import Purpose
from runner.testing.cases import find_tests
from runner.testing.recording import save_as_test
from runner.testing.running import run_test
from tests.support.documents import after, fail, pipeline, wait


def notebook(name):
    return {"name": name, "type": "SynapseNotebook", "typeProperties": {}}


def test_a_saved_run_passes_without_its_pins_and_holds_no_secret(world):
    failing = {
        "expression": {"type": "Expression", "value": "@equals(item(), 'no')"},
        "ifTrueActivities": [fail("Stop")],
    }
    inner = [{"name": "If", "type": "IfCondition", "typeProperties": failing}, wait("Nap")]
    loop = {"items": "@activity('List').output.codes", "activities": inner}
    steps = [
        notebook("List"),
        {"name": "Each", "type": "ForEach", "typeProperties": loop, **after("List")},
        wait("Never", **after("Each")),
    ]
    declared = {
        "key": {"type": "SecureString", "defaultValue": "hunter2-hunter2"},
        "code": {"type": "String", "defaultValue": "1e3"},
    }
    world.save()
    set_pin(local_folders(world.factory), "P", "List", {"codes": ["007", "no", "1.0"]})
    run = world.run(pipeline("P", *steps, parameters=declared))
    folder = world.factory.files
    assert [save_as_test(run, folder) for _ in range(2)] == ["tests/P-1.yaml", "tests/P-2.yaml"]
    assert "hunter2" not in (folder / "tests/P-1.yaml").read_text()

    found = next(find_tests(folder))
    assert found.case.parameters.value == {"code": "1e3"}
    assert found.case.expect.node.value == {
        "status": "Failed",
        "activities": {
            "List": "Succeeded",
            "Each": "Failed",
            "Never": "Skipped",
            "If": ["Succeeded", "Failed", "Succeeded"],
            "Nap": {"runs": 3},
            "Stop": "Failed",
        },
    }
    manual = start_pipeline(
        run.version, "P", environment=LOCAL, purpose=Purpose.MANUAL, invoked_by="author"
    )
    assert "cannot run" in manual.message
    version = run.version
    run.factory.runs.all().delete()
    assert run_test(version, found).faults == []
