"""Each value in docs/limits.md is the code's."""

import re
from pkgutil import resolve_name

from django.conf import settings

from factories.expressions.limits import ITEM_SIZE, MAX_SIZE
from tests.support.needs import PROJECT

UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30, "": 1}
# The start of each row, in order, and what its figures are. A name alone is in the last module.
ROWS = """
A JSON or YAML file | factories.definitions.json_files:LARGEST_FILE
Values in it | factories.definitions.json_text:MOST_VALUES
Nesting of JSON | MAX_DEPTH
`headrace.toml` | factories.definitions.toml_text:LONGEST_TOML
JSON in a zip | factories.definitions.archives:MOST_FILES MOST_BYTES MOST_VALUES_IN_ALL
The search | factories.definitions.locating:DEEPEST MOST_FOLDERS
A resource's name | factories.definitions.names:MAX_RESOURCE_NAME
Activities | factories.definitions.views:MOST_ACTIVITIES
A connection string | factories.definitions.connection_strings:LONGEST
ARM: one | factories.definitions.arm.functions:LONGEST_VALUE
ARM: all | factories.definitions.arm.scope:MOST_EXPANSION
ARM: a copy | MOST_COPIES
ARM: linked | factories.definitions.arm.reading:DEEPEST_LINK
ARM: separators | factories.definitions.arm.functions:MOST_SEPARATORS
One expression | factories.expressions.limits:MAX_LENGTH
Nested calls | MAX_NESTING
Nested calls in version 1 | factories.expressions.slice_language:_MAX_NESTING
`range` | factories.expressions.limits:MAX_RANGE
A value that | MAX_SIZE items MAX_VALUE_DEPTH
All values | MAX_TOTAL_SIZE
JSON that needs | lenient
`xpath` | factories.expressions.functions.markup:_MAX_VISITS
A date format | factories.expressions.date_formats:_LONGEST
Iterations | runner.activities.control:MOST_ITERATIONS
Child pipelines | runner.engine.creation:MOST_DEPTH
Calls of a pipeline | MOST_RECURSIVE_RUNS
A row | runner.formats.delimited.reader:LONGEST_ROW MOST_COLUMNS
An object | runner.formats.json_objects:LONGEST_OBJECT MAX_DEPTH
An XML file | runner.formats.xml_documents:LONGEST_FILE DEEPEST
A compressed file | runner.formats.compression.kinds:ANY_RATIO_UP_TO HIGHEST_RATIO
Entries | runner.formats.compression.archive_reading:MOST_ENTRIES
An `.xlsx` | runner.formats.excel.xlsx:ALWAYS_ALLOWED MOST_EXPANSION
Its strings | LARGEST_SHARED_PART
An `.xls` | runner.formats.excel.xls:LONGEST_FILE
Results | runner.activities.on_dataset:MOST_ITEMS runner.activities.lookup:MOST_BYTES
A web activity | runner.outbound.messages:MOST_BYTES
Redirects | runner.outbound.client:MOST_REDIRECTS
A page | runner.stores.documents.service:MOST_PAGE_BYTES
A web table | runner.stores.web_table.store:_MOST_CELLS
Folders | runner.stores.remote.tree:_DEEPEST
A Custom activity | runner.activities.custom_files:MOST_OUTPUT_BYTES
Blobs | runner.scheduling.triggers.watching:MOST_BLOBS
Queries | runner.tsql.limits:MOST_PARTS
Uses of views | MOST_INLINED
Its translation | LONGEST_SQL
A variable | LONGEST_TEXT
Procedures | runner.tsql.modules:MOST_NESTED
A recursive query | runner.tsql.froms:Froms.most_recursion
JSON | runner.tsql.functions.json_text:_DEEPEST
What SQLCMD | runner.stores.local.projects:MOST_ADDED
Nesting of an expression | runner.dataflows.parser:MOST_DEPTH
A chain | LONGEST_CHAIN
A parameter | runner.dataflows.scope:MOST_NODES_NAMED
Flowlets | runner.dataflows.compiler:DEEPEST_FLOWLET MOST_FLOWLETS
`patternMatch` | runner.dataflows.work:MATCH_SECONDS
Values of a pivot | runner.dataflows.steps.groups:_MOST_PIVOT_VALUES
Rows that a cache | runner.dataflows.run:_MOST_CACHED_ROWS
Headers | studio.server:LONGEST_HEADERS
A body | django.conf:settings.DATA_UPLOAD_MAX_MEMORY_SIZE
A deployment | studio.api.deployments:MOST_BYTES MOST_VALUES_IN_ALL
A delivery | studio.api.events:LARGEST_BODY
A WebHook | runner.engine.callbacks:LARGEST_BODY
A query of runs | studio.api.queries:MOST_FILTERS MOST_VALUES
Failed sign-ins | django.conf:settings.AXES_FAILURE_LIMIT minutes
Queued runs | runner.engine.creation:MOST_QUEUED
A git | studio.git.transports.wire:LARGEST_PACK factories.git.objects:LARGEST_OBJECT git
"""


def in_the_code():
    worked_out = {
        "items": MAX_SIZE // ITEM_SIZE,
        "lenient": resolve_name("factories.expressions.lenient_json:LONGEST_LENIENT"),
        "minutes": settings.AXES_COOLOFF_TIME.seconds // 60,
        "git": resolve_name("factories.git.objects:MOST_BYTES_FETCHED"),
    }
    module = ""
    for line in ROWS.strip().splitlines():
        start, names = line.split(" | ")
        figures = []
        for name in names.split():
            own, _, name = name.rpartition(":")
            module = own or module
            figures.append(worked_out.get(name) or resolve_name(f"{module}:{name}"))
        yield start, figures


def test_each_value_is_the_codes():
    page = (PROJECT / "docs/limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (?!Limit )(.+?) \| (.+?) \|", page)
    for (limit, value), (start, figures) in zip(rows, in_the_code(), strict=True):
        stated = re.findall(r"(\d+(?:,\d{3})*) ?([KMG]B)?", value)
        assert limit.startswith(start)
        assert [int(n.replace(",", "")) * UNITS[unit] for n, unit in stated] == figures, limit
