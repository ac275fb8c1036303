"""The uncommon drivers, which are extras of the package and load on first use."""

import importlib
from types import ModuleType
from typing import NamedTuple

from runner.errors import Failure


class Driver(NamedTuple):
    module: str
    """What is imported, such as `pymysql`."""
    extra: str
    """The extra in pyproject.toml that installs it, such as `mysql`."""

    @property
    def install_command(self) -> str:
        return f'pip install "headrace[{self.extra}]"'

    def load(self, linked_service: str) -> ModuleType:
        try:
            return importlib.import_module(self.module)
        except ModuleNotFoundError:
            cause = f"is not installed. Run {self.install_command} where the worker runs"
        # It is there, but a library that it needs from the system is not.
        except (ImportError, OSError) as error:
            cause = f"does not load: {error}. Install what it lacks"
        raise Failure(
            "DriverMissing",
            f"Linked service '{linked_service}': its driver, {self.module}, {cause}, or run with "
            "--local to use a stand-in.",
        )
