"""What a test does when the machine lacks something that it needs."""

import os
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]


def unavailable(reason):
    """Skip on a laptop, but fail in CI, where a skipped test would hide a fault."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def shared(relative_path):
    """Third-party test material, which is kept beside the project and not in it."""
    path = PROJECT.parent / "shared" / relative_path
    if not path.exists():
        unavailable(f"../shared/{relative_path} is not beside this checkout")
    return path
