import pytest

from factories.definitions.resources import Definitions, Kind
from factories.definitions.views import Dataset
from runner.catalog import CATALOG
from runner.copy.probe import check_ready
from runner.errors import Failure
from runner.stores.base import FileAccess
from runner.stores.opening import Connector
from tests.runner.copy.harness import factory, legacy, table


def why_not(bench, properties, rows=None, megabytes=None):
    definitions, _ = factory(properties, properties, services=bench.services)
    dataset = Dataset.of(definitions.find(Kind.DATASET, "In"))
    connector = Connector(CATALOG, Definitions(1, []), None, FileAccess(None))
    with connector.open(definitions.follow(dataset.linked_service)) as store:
        try:
            check_ready(dataset, store, CATALOG, minimum_rows=rows, minimum_size_mb=megabytes)
        except Failure as failure:
            return failure.message
    return "ready"


@pytest.mark.parametrize(
    ("dataset", "limits", "expected"),
    [
        (legacy("in/Emp.txt"), {"rows": 2}, "ready"),
        (legacy("in/"), {"megabytes": 0.000001}, "ready"),
        (legacy("in/emp.txt"), {}, "Emp.txt"),
        (legacy("empty/"), {}, "'empty' has no files"),
        (
            legacy("in/", firstRowAsHeader=True),
            {"rows": 2},
            "has 1 row, and 'minimumRows' asks for 2",
        ),
        (legacy("in/"), {"megabytes": 1}, "holds 8 bytes, and 'minimumSizeMB' asks for 1 MB"),
        (legacy("in/", encodingName="UTF-32"), {"rows": 1}, "ready"),
    ],
)
def test_files_say_why_they_are_not_ready(folder, dataset, limits, expected):
    folder.put("in/Emp.txt", "a,b\nc,d\n")
    (folder.root / "empty").mkdir()
    assert expected in why_not(folder, dataset, **limits)


def test_a_table_must_exist_and_have_enough_rows(bench):
    assert "no table 't'" in why_not(bench, table("t"))
    bench.database.run("CREATE TABLE t AS SELECT 1")
    assert why_not(bench, table("t"), rows=1) == "ready"
    assert "has 1 row," in why_not(bench, table("t"), rows=2)
