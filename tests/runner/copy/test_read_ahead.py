import threading
from itertools import count

import pyarrow as pa
import pytest

from runner.formats.base import BadFile, Chunk
from runner.formats.read_ahead import CHUNKS_AHEAD, read_ahead
from tests.runner.copy.harness import csv


def chunk(number):
    return Chunk(pa.record_batch([pa.array([number], pa.int64())], names=["n"]), str)


@pytest.mark.parametrize("length", range(10))
def test_every_chunk_comes_in_order_and_only_then_the_fault(length):
    def chunks():
        yield from map(chunk, range(length))
        raise BadFile("Code", "the end is missing")

    whole = read_ahead(map(chunk, range(length)))
    assert [each.batch[0][0].as_py() for each in whole] == list(range(length))
    broken = read_ahead(chunks())
    assert [next(broken).batch[0][0].as_py() for _ in range(length)] == list(range(length))
    with pytest.raises(BadFile, match="the end is missing"):
        next(broken)


def test_it_reads_only_a_little_ahead_and_leaves_no_thread():
    numbers = count()
    ahead = read_ahead(map(chunk, numbers))
    for _ in range(3):
        next(ahead)
    ahead.close()
    assert next(numbers) <= 3 + CHUNKS_AHEAD
    assert not [each for each in threading.enumerate() if each.name.startswith("read-ahead")]


def test_a_fault_far_into_a_file_names_its_row_and_leaves_nothing(folder):
    folder.put("in/a.csv", "a,b\n" + f"1,{'x' * 1000}\n" * 9000 + "1\n2,y\n")
    assert "row 9001 (line 9002)" in folder.fail(csv("in/a.csv"), csv("out/b.csv"))
    assert folder.files("out") == {}
