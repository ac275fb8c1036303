import pytest

from factories.definitions.resources import Definitions
from factories.validation.rules import check_resource
from runner.catalog import CATALOG
from tests.runner.activities.calling import activity, web_activity
from tests.support.documents import lake, pipeline, service

URL = "http://localhost/"
DYNAMIC = {"type": "Expression", "value": "@json(\n'{}')"}


def messages(each):
    subject = pipeline("P", each)
    definitions = Definitions(2, [subject, lake(), service("Batch", "AzureBatch")])
    return [finding.message for finding in check_resource(subject, definitions, CATALOG)]


@pytest.mark.parametrize(
    ("each", "cause"),
    [
        (web_activity(URL, authentication={"type": "MSI"}), "needs 'resource'"),
        (web_activity(URL, authentication={"type": "Digest"}), "must be one of"),
        (web_activity(URL, httpRequestTimeout="00:11:00"), "to 00:10:00"),
        (web_activity(URL, headers={"A B": "1"}), "not a header's name"),
        (activity("Custom", command="a"), "must name an AzureBatch"),
        (activity("Custom", service="Batch", command="a", folderPath="b"), "or neither"),
        (
            activity("AzureFunctionActivity", service="Lake", functionName="F", method="GET"),
            "'Lake' must have the type AzureFunction, not AzureStorage",
        ),
    ],
)
def test_validate_finds_it(each, cause):
    [message] = messages(each)
    assert cause in message


def test_any_setting_may_be_an_expression():
    names = ("headers", "body", "authentication", "httpRequestTimeout", "turnOffAsync")
    assert messages(web_activity(DYNAMIC, DYNAMIC, **dict.fromkeys(names, DYNAMIC))) == []
