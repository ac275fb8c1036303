"""The dataset types, in the order in which the studio offers them."""

from factories.catalog import Entry
from runner.copy.datasets.buckets import S3_OBJECT
from runner.copy.datasets.files import (
    AZURE_BLOB,
    BINARY,
    DELIMITED_TEXT,
    FILE_SHARE,
    GEN1_FILE,
)
from runner.copy.datasets.formats import FORMAT_TYPES
from runner.copy.datasets.records import RECORD_TYPES
from runner.copy.datasets.tables import TABLE_TYPES
from runner.copy.datasets.web import HTTP_FILE, REST_RESOURCE

DATASET_TYPES: list[Entry] = [
    DELIMITED_TEXT,
    BINARY,
    *FORMAT_TYPES,
    AZURE_BLOB,
    FILE_SHARE,
    GEN1_FILE,
    S3_OBJECT,
    HTTP_FILE,
    *TABLE_TYPES,
    REST_RESOURCE,
    *RECORD_TYPES,
]
