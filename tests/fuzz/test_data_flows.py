from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from factories.definitions.errors import DefinitionError, Place
from runner.dataflows.errors import Lacking, ScriptError
from runner.dataflows.parser import parse_script
from runner.errors import Failure
from tests.fuzz.mutating import corpus_nodes, corpus_texts, ending, examples, mutations
from tests.fuzz.test_tsql import SUMS
from tests.runner.dataflows.test_functions import CASES

PLACE = Place("dataflow/F")


def statements():
    lines = [each.value for each in corpus_nodes() if each.place.path[-1:] == ("scriptLines",)]
    scripts = [*map("\n".join, lines), *(each for each in corpus_texts("script") if "~>" in each)]
    steps = [(each, step) for each in scripts for step in parse_script(each, PLACE).steps]
    starts = [each[: each.index("source(")] for each in scripts if each.startswith("parameters")]
    return [script[step.at.offset : step.end] for script, step in steps] + starts


@examples(300)
@given(mutations(statements))
def test_any_script_is_read_or_gets_a_placed_error(text):
    try:
        with ending():
            steps = parse_script(text, PLACE).steps
    except (ScriptError, Lacking) as error:
        assert 0 <= error.at.offset <= len(text)  # noqa: PT017
    else:
        for step in steps:
            [alone] = parse_script(text[step.at.offset : step.end], PLACE).steps
            assert (alone.name, alone.needs) == (step.name, step.needs)


@examples(200)
@given(mutations(lambda: [line.partition(" → ")[0] for line in CASES.splitlines()]))
def test_any_expression_gives_a_value_or_an_error(text_of, text):
    with ending(), suppress(DefinitionError, Failure):
        assert isinstance(text_of(text), str | None)


@examples(40)
@given(SUMS, st.text("a'\"`{}\\/*~>\né😀"))
def test_sums_agree_with_pythons_and_text_reads_back(text_of, sums, text):
    assert text_of(sums) == str(eval(sums))
    literal = text.replace("\\", "\\\\").replace("'", "\\'")
    assert text_of(f"'{literal}'") == text
