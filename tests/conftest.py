import gc
import os

import pytest
from django.db.models.signals import post_migrate
from hypothesis import settings

pytest_plugins = [
    "tests.support.servers",
    "tests.support.world",
    "tests.support.commands",
    "tests.support.desk",
    "tests.support.web",
    "tests.support.mail",
    "tests.support.monitoring",
    "tests.support.file_share",
    "tests.support.records.fixtures",
    "tests.support.file_stores",
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, as tests spend a part of their time waiting for servers."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    from django.contrib.contenttypes.management import create_contenttypes

    # Headrace reads neither table, and Django would fill both again after each test.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    # Else every search for garbage goes through thousands of collected tests.
    gc.freeze()
    gc.set_threshold(20_000)
