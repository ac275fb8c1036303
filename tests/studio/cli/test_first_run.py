"""What `run` and `validate` tell someone who has only just cloned a factory."""

from tests.support.control import activity, branch
from tests.support.documents import csv, lake, pipeline, wait, write_factory


def test_a_factory_below_leftover_linked_services_is_pointed_out(headrace):
    write_factory(headrace.folder / "repo", lake())
    inner = write_factory(headrace.folder / "repo/adf", pipeline("P", wait("W")))
    said = headrace("validate", inner.parent).stderr
    assert f"This factory has no pipelines. There is another in {inner}." in said


def test_a_failed_run_names_the_parameters_that_had_no_value(headrace):
    declared = {"go": {"type": "bool"}, "day": {"type": "string"}}
    steps = branch("If", "@pipeline().parameters.go", [wait("W")])
    folder = write_factory(headrace.folder / "f", pipeline("P", steps, parameters=declared))
    said = headrace("run", folder, "P", "--local", "-p", "Day=1", status=1).stderr
    assert "These parameters had no value: go. " in said


def test_a_run_says_what_a_validation_waits_for(headrace):
    look = activity("Look", "Validation", dataset={"referenceName": "In"}, sleep=3600)
    folder = write_factory(
        headrace.folder / "f", lake(), csv("In", "in/a.csv"), pipeline("P", look)
    )
    running = headrace.start("run", folder, "P", "--local")
    assert running.line("Waiting") == "Look: There is no file or folder 'in/a.csv'."
