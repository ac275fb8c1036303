from tests.runner.dataflows.conftest import text_of
from tests.runner.tsql.conftest import stand_in

__all__ = ["stand_in", "text_of"]
