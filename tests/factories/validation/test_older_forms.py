from datetime import UTC, datetime

import pytest

from factories.calendars.windows import Window
from factories.definitions.errors import Place
from factories.definitions.node import Node
from factories.definitions.resources import Definitions, Kind
from factories.definitions.views import Dataset
from factories.expressions.binding import Scope, bind
from factories.validation.report import validate
from runner.catalog import CATALOG
from runner.copy.datasets.text_settings import LegacyFormat
from tests.support.documents import HOURLY, lake, resource, sliced


@pytest.mark.parametrize(("edge", "file"), [("WindowStart", "01-05"), ("WindowEnd", "01-06")])
def test_a_partition_may_name_the_windows_edges(edge, file):
    dataset = sliced("In", "in/{Hour}")
    dataset.document["properties"]["typeProperties"]["partitionedBy"][0]["value"]["date"] = edge
    window = Window(datetime(2024, 3, 1, 5, tzinfo=UTC), datetime(2024, 3, 1, 6, tzinfo=UTC))
    assert bind(Dataset.of(dataset), Scope(1, window)).type_properties.get("fileName").value == file


def test_a_dataset_of_the_2014_preview_is_one_error_that_says_so():
    location = {"type": "AzureBlobLocation", "linkedServiceName": "Lake"}
    old = resource(Kind.DATASET, "Old", {"location": location, "availability": HOURLY})
    [error] = validate(Definitions(1, [lake(), old]), CATALOG).errors
    assert "2014 preview" in error.message


@pytest.mark.parametrize(("written", "used"), [("", None), ("\n", "\n")])
def test_an_empty_row_delimiter_in_a_text_format_is_the_default(written, used):
    settings = LegacyFormat(Node({"type": "TextFormat", "rowDelimiter": written}, Place("")))
    assert (list(settings.problems()), settings.row_delimiter) == ([], used)
