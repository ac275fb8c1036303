import pytest

from tests.runner.copy.harness import Bench


@pytest.fixture
def folder(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def bench(tmp_path, postgres):
    return Bench(tmp_path, postgres.new_database())
