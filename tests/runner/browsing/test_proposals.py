import pytest

from runner.browsing.matching import match_columns
from runner.browsing.proposals import layout_of
from runner.browsing.readings import readings_of


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"a,b\n1,2\n", {"delimiter": ",", "header": True, "doubts": ()}),
        (b"1,5;2,5\n3,5;4,5\n", {"delimiter": ";", "header": False}),
        (b'Title\n"Good, Bad"\nUp\n', {"delimiter": ",", "skip_lines": 0}),
        (b"Report,,\n,,\n\na,b,c\n1,2,3\n", {"skip_lines": 2, "header": True}),
        (b"sep=|\na|b\n1|2\n", {"delimiter": "|", "skip_lines": 1}),
        (b"x,,\n1,2,3\n4,5,6\n", {"skip_lines": 0}),
        (b"n,town\n1,K\xf6ln\n", {"encoding": "WINDOWS-1252"}),
        ("a\tb\n1\t2\n".encode("utf-16"), {"encoding": "UTF-16", "delimiter": "\t"}),
        (b'a,b\n1,"say \\"x\\" now"\n', {"escape": "\\"}),
        (b'a,b\n1,"C:\\"\n', {"escape": '"'}),
        (b"a,b\n1,x\0y\n", {"format": "DelimitedText"}),
        (b"[id],[name]\n1,a\n", {"format": "DelimitedText"}),
    ],
)
def test_a_layout_is_proposed_from_a_sample(data, expected):
    layout = layout_of("a.csv", data)
    assert {key: getattr(layout, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("n", ["1", None, "-20"], "Int64"),
        ("n", ["10115", "01234"], "String"),
        ("Zip", ["10115"], "String"),
        ("n", ["12345678901234567"], "String"),
        ("n", ["+4930123"], "String"),
        ("n", ["-007"], "String"),
        ("n", ["192.168.100.200"], "String"),
        ("n", ["12E3"], "String"),
        ("n", ["0.50", "5.00"], "Decimal"),
        ("n", ["1,5", "1.234,56"], "Decimal de-DE"),
        ("n", ["1,234.50"], "Decimal en-US"),
        ("n", ["1,234"], None),
        ("n", ["1.234"], None),
        ("n", ["TRUE", "false"], "Boolean"),
        ("n", ["2024-03-04"], "Date"),
        ("n", ["2024-03-04 00:00:00"], "DateTime"),
        ("n", ["2024-03-04T10:00:00+01:00"], "DateTimeOffset"),
        ("n", ["03/04/2024"], None),
        ("n", ["01/01/2024"], None),
        ("n", ["03.04.2024"], None),
        ("n", ["28/12/99"], None),
        ("n", ["03/04/2024", "28/12/2024"], "Date en-GB"),
        ("n", ["03/04/2024", "12/28/2024"], "Date en-US"),
        ("n", ["1", "n/a"], "String"),
    ],
)
def test_a_reading_is_proposed_only_where_there_is_just_one(name, values, expected):
    proposed = readings_of(name, values).proposed
    assert (proposed and proposed.key) == expected


def test_columns_match_by_name_unless_two_would_fit():
    def named(*names):
        return [{"name": each} for each in names]

    found = match_columns(
        named("ID", "id", "first name", "a b"), named("id", "First_Name", "ab", "A_B")
    )
    assert [(a["name"], b["name"]) for a, b in found.pairs] == [
        ("id", "id"),
        ("first name", "First_Name"),
    ]
    assert (found.sources_left, found.sinks_left) == (named("ID", "a b"), named("ab", "A_B"))
