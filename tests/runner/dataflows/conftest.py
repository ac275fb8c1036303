import pytest

from tests.runner.dataflows.harness import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
