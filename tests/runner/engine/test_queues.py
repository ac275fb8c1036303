import pytest

from factories.definitions.resources import Definitions, Kind
from factories.environments.environment import Environment
from runner.engine.queues import queues_in
from tests.support.control import activity, for_each
from tests.support.documents import copy, csv, lake, pipeline, resource, slice_copy, sliced
from tests.support.environments import on_runtime

RUNTIMES = [
    resource(Kind.INTEGRATION_RUNTIME, "Office", {"type": "SelfHosted"}),
    resource(Kind.INTEGRATION_RUNTIME, "Europe", {"type": "Managed"}),
]


def queues(*resources, name="live", adf_version=2, **mapped):
    environment = Environment(name, {"runtimes": mapped})
    return sorted(queues_in(Definitions(adf_version, [*RUNTIMES, *resources]), environment))


def copying(source, sink):
    return [
        on_runtime(lake("A"), source),
        on_runtime(lake("B"), sink),
        csv("In", "c/a", "A"),
        csv("Out", "c/b", "B"),
        pipeline("P", for_each("Each", "@range(0, 2)", copy("C"))),
    ]


@pytest.mark.parametrize(
    ("source", "sink", "queue"),
    [
        ("Europe", "AutoResolveIntegrationRuntime", ""),
        ("Europe", "OFFICE", "office"),
        ("Office", "Europe", "office"),
        ("Undefined", "Europe", "undefined"),
    ],
)
def test_a_self_hosted_runtime_on_either_side_takes_the_copy(source, sink, queue):
    assert queues(*copying(source, sink)) == [queue]


def test_an_environment_moves_runtimes_to_other_queues():
    assert queues(*copying("Office", "Europe"), office="Default") == [""]
    assert queues(*copying("Europe", "Europe"), Europe="Dublin") == ["dublin"]
    assert queues(*copying("Office", "Office"), name="local") == [""]


def test_a_gateway_is_a_queue():
    service = lake()
    service.document["properties"]["typeProperties"]["gatewayName"] = "Plant"
    resources = [service, sliced("In", "c/a"), sliced("Out", "c/b"), pipeline("P", slice_copy("C"))]
    assert queues(*resources, adf_version=1) == ["plant"]


def test_a_web_activity_follows_its_own_runtime_and_not_what_it_passes_on():
    passed = [{"referenceName": "Lake", "type": "LinkedServiceReference"}]
    via = {"referenceName": "Office", "type": "IntegrationRuntimeReference"}
    service = on_runtime(lake(), "Office")
    assert queues(service, pipeline("P", activity("W", "WebActivity", linkedServices=passed))) == [
        ""
    ]
    assert queues(pipeline("P", activity("W", "WebActivity", connectVia=via))) == ["office"]
