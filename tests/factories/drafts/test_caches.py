import os

import pytest

from factories.definitions import file_cache
from factories.definitions.folder import read_folder
from factories.definitions.resources import Definitions
from factories.validation.remembering import findings_of
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.support.documents import csv, lake, pipeline, slice_copy, sliced, write_factory
from tests.support.needs import shared

PERIOD = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-02T00:00:00Z"}


def test_an_edit_of_the_same_size_and_time_shows_at_once(tmp_path):
    file = write_factory(tmp_path, csv("A", "in/a"), csv("B", "in/b")) / "dataset/A.json"
    _, untouched = read_folder(tmp_path).definitions
    written = file.stat()
    write_factory(tmp_path, csv("A", "in/z"))
    os.utime(file, ns=(written.st_atime_ns, written.st_mtime_ns))
    changed, other = read_folder(tmp_path).definitions
    assert changed == csv("A", "in/z")
    assert other is untouched


def test_a_file_that_has_long_been_as_it_is_is_still_watched(tmp_path, monkeypatch):
    monkeypatch.setattr(file_cache.time, "time", lambda: 2**40)
    write_factory(tmp_path, csv("A", "in/a"), csv("B", "in/b"))
    read_folder(tmp_path)
    write_factory(tmp_path, csv("A", "in/longer"), csv("C", "in/c"))
    (tmp_path / "dataset/B.json").unlink()
    assert list(read_folder(tmp_path).definitions) == [csv("A", "in/longer"), csv("C", "in/c")]


def test_a_second_producer_is_found_though_the_first_has_not_changed():
    first, second = (pipeline(name, slice_copy("C"), **PERIOD) for name in "PQ")
    rest = [lake(), sliced("In", "in/a", external=True), sliced("Out", "out/a"), first]
    assert findings_of(first, Definitions(1, rest), CATALOG) == []
    [finding] = findings_of(first, Definitions(1, [*rest, second]), CATALOG)
    assert "A slice can have one producer" in finding.message


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_remembered_findings_match_fresh_ones_as_resources_come_and_go(version):
    folders = sorted(each for each in shared(f"corpus/{version}").iterdir() if each.is_dir())
    assert folders
    for folder in folders[:12]:
        whole = read_folder(folder).definitions
        for gone in [None, *list(whole)[:: max(len(list(whole)) // 3, 1)], None]:
            rest = Definitions(whole.adf_version, (each for each in whole if each is not gone))
            assert validate(rest, CATALOG, check=findings_of) == validate(rest, CATALOG)
