import sys

import pytest

# Several times what any refusal takes, and far below what its input would take without the limit.
_CAPPED = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (100, 100))
runpy.run_module("studio", run_name="__main__")
"""


@pytest.fixture
def headrace(headrace):
    """The command, in 3 GB of memory and 100 seconds of the processor."""
    pytest.importorskip("resource")
    headrace.program = [sys.executable, "-c", _CAPPED]
    return headrace
