import json
import random
from contextlib import suppress
from functools import cache, reduce
from operator import getitem

from hypothesis import given
from hypothesis import strategies as st

from factories.definitions.arm.functions import FUNCTIONS
from factories.definitions.arm.syntax import escaped, quoted
from factories.definitions.folder import UnreadableFactory
from factories.definitions.json_text import parse_value
from factories.definitions.sources import read_uploads
from tests.fuzz.mutating import corpus_nodes, corpus_texts, ending, examples, mutations
from tests.support.templates import entry, template

ODD = [None, True, 0, -1, 2**62, 1.5, "", "a/b", "[", "{0}", [], [1, "a"], [[]], {}, {"a": {}}]
VARIABLES = {f"v{number}": each for number, each in enumerate(ODD)}


def opened(document):
    """Each resource that it gives must be one that can be stored and read again."""
    with ending():
        folder = read_uploads({"main.json": json.dumps(document).encode()}).folder
    for each in folder.definitions:
        assert parse_value(json.dumps(each.document)) == each.document
    return folder


def value_of(text):
    folder = opened(template(entry("pipelines", "P", {"x": text}), variables=VARIABLES))
    assert len(folder.broken) + len(list(folder.definitions)) == 1
    return next((each.document["properties"]["x"] for each in folder.definitions), None)


@examples(300)
@given(mutations(lambda: [e[1:-1] for e in corpus_texts() if e[:1] == "[" and e[-2:] == ")]"]))
def test_any_expression_gives_a_resource_or_a_broken_file(text):
    value_of(f"[{text}]")


@examples(300)
@given(
    st.sampled_from([*FUNCTIONS, "if", "copyIndex", "parameters", "variables"]),
    st.lists(st.sampled_from(list(VARIABLES)), max_size=3),
)
def test_any_arguments_do(name, arguments):
    value_of(f"[{name}({', '.join(f'variables({each!r})' for each in arguments)})]")


@examples(60)
@given(st.text() | st.text("[]'a"))
def test_any_text_survives_escaping_and_quoting(text):
    assert value_of(escaped(text)) == value_of(f"[{quoted(text)}]") == text


@cache
def templates():
    roots = [each for each in corpus_nodes() if not each.place.path and "resources" in each.value]
    return [
        (text, [each.place.path for each in root.walk() if 0 < len(each.place.path) < 6])
        for root in roots
        if len(text := json.dumps(root.value)) < 30_000
    ]


@examples(100)
@given(st.integers(0, 2**62))
def test_a_real_template_with_a_wrong_part_opens_or_is_refused(seed):
    chance = random.Random(seed)
    text, paths = chance.choice(templates())
    document = json.loads(text)
    *parents, last = chance.choice(paths)
    holder = reduce(getitem, parents, document)
    if isinstance(holder, dict) and chance.random() < 0.3:
        last = chance.choice(["copy", "condition", "resources", "type", "name", "properties"])
    loop = {"name": chance.choice(ODD), "count": chance.choice([2, *ODD]), "input": "[copyIndex()]"}
    holder[last] = chance.choice([*ODD, loop, [loop], "Microsoft.Resources/deployments"])
    with suppress(UnreadableFactory):
        opened(document)
