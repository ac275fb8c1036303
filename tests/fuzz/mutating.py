"""Damaged forms of real input. A parser must answer each with a result or with its own error."""

import os
import random
import re
import signal
from contextlib import contextmanager
from functools import cache

from hypothesis import HealthCheck, note, settings
from hypothesis import strategies as st

from factories.definitions.json_files import file_at
from tests.support.needs import shared

_TIMES = int(os.environ.get("HEADRACE_TEST_FUZZ", "1"))
# Thousands of times what an example takes, and of the processor, so a busy machine passes.
_HANG_SECONDS = 20
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_ODD = [
    *"'\"`()[]{}<>@$#\\/*,.;:=?-+%&|^~!\0\n\r\t ßİ²٣😀\ufeff\u2028",
    *("''", "()", "[]", "{}", "/*", "*/", "--", "null", "0", "-1", "1.5", "1e999", "0x", "1e"),
    *("2147483648", "9223372036854775808", "9" * 40, "9" * 5000),
]


def examples(count):
    """The same ones each time, unless HEADRACE_TEST_FUZZ asks for a multiple of fresh ones."""
    return settings(
        max_examples=count * _TIMES,
        derandomize=_TIMES == 1,
        suppress_health_check=list(HealthCheck),
    )


def mutations(samples):
    """`samples` gives the texts to start from. It is called once, when a test first needs them."""

    @cache
    def tokenized():
        return [_TOKEN.findall(each) for each in sorted(set(samples())) if each]

    def mutated(seed):
        text = _mutated(random.Random(seed), tokenized())
        note(repr(text))
        return text

    return st.integers(0, 2**62).map(mutated)


def _mutated(chance, samples):
    tokens = list(chance.choice(samples))
    for _ in range(chance.choice((1, 1, 1, 2, 2, 3, 6))):
        start = chance.randrange(len(tokens) + 1)
        span = slice(start, start + chance.choice((0, 1, 1, 1, 2, 4, 12)))
        other = chance.choice(samples)
        at = chance.randrange(len(other))
        match chance.randrange(12):
            case 0 | 1:
                del tokens[span]
            case 2 | 3:
                tokens[span] = [chance.choice(_ODD)]
            case 4 | 5:
                tokens[span] = other[at : at + chance.choice((1, 2, 4, 12))]
            case 6:
                tokens[span] = tokens[span] * chance.choice((2, 2, 3, 40, 400))
            case 7:
                tokens[start:] = chance.choice(([], other[at:]))
            case _:
                # A word for a word and a number for a number still parse, and so reach further.
                kind = chance.choice((str.isidentifier, str.isdigit))
                places = [index for index, each in enumerate(tokens) if kind(each)]
                if places and (alike := list(filter(kind, other + _ODD[-8:]))):
                    tokens[chance.choice(places)] = chance.choice(alike)
    return "".join(tokens)[:50_000]


@cache
def corpus_nodes():
    files = sorted(shared("corpus").rglob("*.json"))
    return [node for file in files for node in file_at(file).root.walk()]


def corpus_texts(*keys):
    """Every text in the real factories, or those that stand under one of the keys."""
    return [
        node.value
        for node in corpus_nodes()
        if isinstance(node.value, str) and (not keys or set(keys) & set(node.place.path[-2:]))
    ]


class Hang(BaseException):
    pass


@contextmanager
def ending():
    def interrupt(*_):
        raise Hang

    before = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
    try:
        yield
    except Hang as hang:
        raise AssertionError("It did not end.") from hang
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
