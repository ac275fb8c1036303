"""The uncommon drivers are extras, and load only when a real store is opened."""

import subprocess
import sys
import tomllib
from dataclasses import replace

import pytest
from packaging.requirements import Requirement

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.drivers import Driver
from tests.runner.stores.support import STORE_TYPES, declared, service
from tests.support.needs import PROJECT

DRIVERS = {store.driver for store in STORE_TYPES if store.driver}
PACKAGE = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]


def names(requirements):
    return {Requirement(each).name.lower() for each in requirements}


def test_each_driver_is_an_extra_that_the_base_install_lacks():
    extras = {name: names(each) for name, each in PACKAGE["optional-dependencies"].items()}
    assert {driver.extra for driver in DRIVERS} <= set(extras)
    del extras["dev"]
    assert names(PACKAGE["dependencies"]) & set().union(*extras.values()) == set()


def test_the_catalog_imports_no_driver():
    code = "import sys, runner.catalog; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT, text=True).split()
    assert "runner.stores.drivers" in loaded
    assert {driver.module for driver in DRIVERS} & set(loaded) == set()


def test_a_missing_driver_gives_its_install_command_and_a_stand_in_needs_none(tmp_path):
    store_type, linked = declared(service("FileServer", host=str(tmp_path)))
    store_type = replace(store_type, driver=Driver("no_such_driver", "rare"))
    context = StoreContext("Subject", CancelToken())
    with pytest.raises(Failure, match=r"'Subject'.*pip install \"headrace\[rare\]\""):
        store_type.open(linked, context, None)
    with store_type.open(linked, context, LocalFolders.under(tmp_path)) as store:
        assert store.stand_in


def test_a_driver_that_lacks_a_system_library_names_it(tmp_path, monkeypatch):
    (tmp_path / "half_driver.py").write_text("raise ImportError('libhalf.so.2: no such file')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(Failure, match=r"does not load: libhalf\.so\.2"):
        Driver("half_driver", "rare").load("Subject")
