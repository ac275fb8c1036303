"""A Web activity that calls its own factory at Azure's address."""

import pytest

from factories.environments.environment import Environment
from runner.engine.own_api import own_call
from runner.errors import Failure
from runner.models import PipelineRun
from runner.outbound.messages import Request
from runner.outbound.urls import Url
from tests.support.control import activity, set_to, variables
from tests.support.documents import after, pipeline, wait, write_factory
from tests.support.environments import give_environment

FACTORIES = (
    "https://management.azure.com/subscriptions/s/resourceGroups/g"
    "/providers/Microsoft.DataFactory/factories"
)
CHILD = pipeline(
    "Child",
    set_to("S", "text", "@pipeline().parameters.word"),
    parameters={"word": {"type": "String"}},
    **variables(),
)


def calling(name, path, method="POST", factory="@{pipeline().DataFactory}", **rest):
    identity = {"type": "MSI", "resource": "https://management.azure.com/"}
    url = f"{FACTORIES}/{factory}/{path}?api-version=2018-06-01"
    return activity(name, "WebActivity", method=method, url=url, authentication=identity, **rest)


def starting(**options):
    return pipeline(
        "P",
        calling("Start", "pipelines/Child/createRun", body={"word": "hello"}, **options),
        calling("Ask", "pipelineruns/@{activity('Start').output.runId}", "GET", **after("Start")),
    )


@pytest.mark.parametrize("environment", ["local", "live"])
def test_it_starts_a_run_here_and_in_its_own_environment(world, settings, web, environment):
    # A cluster's worker has a mode of its own, and takes the runs of any.
    settings.HEADRACE_LOCAL = environment != "local"
    give_environment(world, "factory = 'ADF-Prod'", environment)
    world.publish(CHILD, adf_version=2)
    run = world.run(starting(factory="adf-prod"))
    assert run.status == "Succeeded", run.message
    child = PipelineRun.objects.get(pipeline_name="Child")
    assert (child.environment, child.status, child.invoked_by) == (
        environment,
        "Succeeded",
        "pipeline P",
    )
    assert run.attempts.get(name="Ask").output["parameters"] == {"word": "hello"}
    assert web.looked_up == []


def test_it_cannot_change_the_factory(world):
    world.publish(CHILD, adf_version=2)
    run = world.run(pipeline("P", calling("Drop", "pipelines/Child", "DELETE")))
    assert "403" in run.message
    assert "as an Operator" in run.message
    assert world.draft().definitions().get("pipeline/child")


@pytest.mark.parametrize(
    "url",
    [
        f"{FACTORIES}/other/pipelines/P/createRun",
        f"{FACTORIES.upper()}/other",
        f"{FACTORIES.replace('.com/', '.com.//')}/test-factory/../other/pipelines/P/createRun",
        f"{FACTORIES.replace('DataFactory', 'Data%46actory')}/other/queryPipelineRuns",
    ],
)
def test_another_factory_is_called_only_if_the_environment_lists_it(world, url):
    run, request = world.start(CHILD), Request("POST", Url.parse(url))
    with pytest.raises(Failure, match="'other' was not sent to Azure"):
        own_call(run, Environment(), request)
    assert own_call(run, Environment(settings={"factories_in_azure": ["Other"]}), request) is None


def test_run_answers_it_too_under_the_name_of_the_factory_file(headrace):
    folder = write_factory(headrace.folder / "repo", CHILD, starting(factory="adf-dev"))
    (folder / "factory").mkdir()
    (folder / "factory/adf-dev.json").write_text('{"name": "adf-dev"}')
    run = headrace.json("run", folder, "P", "--local")
    assert run["activityRuns"][1]["output"]["pipelineName"] == "Child"


def test_the_readiness_report_asks_for_no_mock_of_it(headrace):
    folder = write_factory(headrace.folder / "repo", CHILD, starting())
    assert [each["needs"] for each in headrace.json("validate", folder)["pipelines"]] == [[], []]


def test_a_run_that_cancels_itself_as_its_last_act_is_cancelled(world):
    stop = calling("Stop", "pipelineruns/@{pipeline().RunId}/cancel", body="{}")
    run = world.run(pipeline("P", stop))
    assert (run.status, run.attempts.get().status) == ("Cancelled", "Cancelled")


def test_it_cancels_another_run_and_goes_on(world):
    other = world.start(pipeline("Slow", wait("W", 60)))
    run = world.run(pipeline("P", calling("Stop", f"pipelineruns/{other.pk}/cancel", body="{}")))
    other.refresh_from_db()
    assert (run.status, other.status) == ("Succeeded", "Cancelled")
