import pytest

from factories.definitions.errors import Place
from runner.cancel import CancelToken
from runner.dataflows.casts import to_text
from runner.dataflows.database import Database
from runner.dataflows.functions import FUNCTIONS
from runner.dataflows.parser import parse_expression
from runner.dataflows.scope import Scope, Shared
from tests.runner.dataflows.harness import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(scope="module")
def text_of():
    with Database(CancelToken()) as database:
        scope = Scope(Shared(database, FUNCTIONS, print))

        def evaluate(expression):
            term = parse_expression(expression, Place("dataflow/F"))
            return scope.evaluated(to_text(scope.value(term), term.at), term.at)

        yield evaluate
