"""Datasets and files for the tests of formats."""

import io
import json
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.runner.copy.harness import binary, legacy

TRUNCATING = {"typeConversionSettings": {"allowDataTruncation": True}}


def file(kind, path, **settings):
    dataset = binary(path)
    return dataset | {"type": kind, "typeProperties": dataset["typeProperties"] | settings}


def older(kind, path, structure=None, **settings):
    return legacy(path, structure, type=kind, **settings)


def at(path, **more):
    return {"path": path, **more}


def typed(name, kind, **more):
    return {"name": name, "type": kind, **more}


def lines(bench, path="out/a.csv"):
    return (bench.root / path).read_text("utf-8").replace('"', "").splitlines()


def objects(bench, path="out/a.json"):
    written = (bench.root / path).read_bytes().splitlines()
    return [json.loads(line, parse_float=Decimal) for line in written]


def parquet(columns, **options):
    data = io.BytesIO()
    pq.write_table(pa.table(columns), data, **options)
    return data.getvalue()


def workbook(*rows, formats=None, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, pattern in (formats or {}).items():
        book.active[cell].number_format = pattern
    for cells in merged:
        book.active.merge_cells(cells)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()
