import io
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
import xlwt

from factories.definitions.errors import DefinitionError
from tests.runner.copy.formats.datasets import file, lines, objects, typed, workbook
from tests.runner.copy.harness import csv, mapped

TEXT = csv("out/a.csv")
NOON = datetime.fromisoformat("2024-03-05 12:00:01")
ROW = ["007", 501, 0.1, 1e-7, 1234567890123, date(2024, 3, 4), NOON, time(6), True]
FORMATS = {"B2": "00000", "C2": "0%", "F2": "dd/mm/yyyy", "G2": "m/d/yy h:mm", "H2": "h:mm"}
HELD = "007,00501,0.1,0.0000001,1234567890123,2024-03-04,2024-03-05 12:00:01,06:00:00,True"


def sheet(**settings):
    return file("Excel", "in/a.xlsx", **{"firstRowAsHeader": True, **settings})


def old_workbook(*rows, formats=None, merged=()):
    book = xlwt.Workbook()
    page = book.add_sheet("Sheet")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            pattern = (formats or {}).get(f"{chr(65 + column)}{number + 1}", "General")
            if value == "#N/A":
                page.row(number).set_cell_error(column, "#N/A!")
            elif value is not None:
                page.write(number, column, value, xlwt.easyxf(num_format_str=pattern))
    for left, top, _, right, bottom in merged:
        page.merge(int(top) - 1, int(bottom) - 1, ord(left) - 65, ord(right) - 65)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def edited(data, name, change):
    copy = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if name in each else old.read(each))
    return copy.getvalue()


@pytest.fixture(params=[workbook, old_workbook])
def put(request, folder):
    return lambda *rows, **more: folder.put("in/a.xlsx", request.param(*rows, **more))


def test_values_are_those_that_the_sheet_holds(folder, put):
    put(list("abcdefghi"), ROW, formats=FORMATS)
    folder.copy(sheet(sheetName="sheet"), TEXT)
    assert lines(folder)[1] == HELD


def test_a_duration_keeps_its_days(folder):
    folder.put("in/a.xlsx", workbook(["a"], [timedelta(hours=26)]))
    folder.copy(sheet(), TEXT)
    assert lines(folder)[1] == "1.02:00:00"


def test_a_format_and_a_culture_apply_only_to_text_cells(folder, put):
    put(["d", "n"], [date(2024, 3, 4), 1.234], ["05/03/2024", "1,5"], formats={"A2": "m/d/yy"})
    translator = mapped(
        (typed("d", "Date", format="dd/MM/yyyy"), "d"), (typed("n", "Decimal"), "n")
    )
    folder.copy(sheet(), file("Json", "out/a.json"), translator=translator, culture="de-DE")
    found = [(each["d"], str(each["n"])) for each in objects(folder)]
    assert found == [("2024-03-04", "1.234"), ("2024-03-05", "1.5")]


def test_empty_cells_keep_their_columns_and_empty_rows_are_passed_over(folder, put):
    put([], [None, " a", "b", None, "c"], [None, None, 2, None, "-"], [], [None, 4])
    folder.copy(sheet(nullValue="-"), TEXT)
    assert lines(folder) == ["a,b,c", ",2,", "4,,"]


@pytest.mark.parametrize("merged", [(), ["A1:B1"]])
def test_a_title_fails_with_the_range_that_reads_the_table(folder, put, merged):
    put(["Report"], [], ["a", "b"], [1, 2], [3, 4], merged=merged)
    assert 'such as "A3"' in folder.fail(sheet(), TEXT)
    folder.copy(sheet(range="A3"), TEXT)
    assert lines(folder) == ["a,b", "1,2", "3,4"]
    folder.copy(sheet(range="b4:B4", firstRowAsHeader=False), TEXT)
    assert lines(folder) == ["Prop_0", "2"]


def test_a_cell_merged_down_fills_its_rows_and_one_merged_across_fails(folder, put):
    put(["a", "b"], ["north", 1], [None, 2], [None, 3], merged=["A2:A3"])
    folder.copy(sheet(), TEXT)
    assert lines(folder) == ["a,b", "north,1", "north,2", ",3"]
    put(["a", "b"], [1, 2], ["A note"], merged=["A3:B3"])
    assert "A3:B3 is merged across columns" in folder.fail(sheet(), TEXT)


def test_an_error_cell_fails_unless_it_means_null_or_is_not_copied(folder, put):
    put(["a", "b"], [1, "#N/A"])
    assert "B2 holds the error #N/A" in folder.fail(sheet(), TEXT)
    folder.copy(sheet(nullValue="#N/A"), TEXT)
    assert lines(folder) == ["a,b", "1,"]
    assert folder.copy(sheet(), TEXT, translator=mapped(("a", "a")))["rowsCopied"] == 1


def test_a_formula_gives_its_saved_result_or_fails(folder):
    data = workbook(["a", "b"], [1, "=A2+1"])
    folder.put("in/a.xlsx", data)
    assert "B2 holds a formula with no saved result" in folder.fail(sheet(), TEXT)
    folder.put(
        "in/a.xlsx", edited(data, "sheet1", lambda xml: xml.replace(b"</f><v>", b"</f><v>2"))
    )
    folder.copy(sheet(), TEXT)
    assert lines(folder) == ["a,b", "1,2"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"sheetName": "Shet"}, "no sheet 'Shet'"),
        ({"sheetIndex": 1}, "counts from 0"),
        ({}, "'a' twice"),
    ],
)
def test_a_missing_sheet_and_a_repeated_name_fail(folder, put, settings, expected):
    put(["a", "a"])
    assert expected in folder.fail(sheet(**settings), TEXT)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda xml: xml + b" " * (40 << 20), "may grow 100 times"),
        (lambda xml: b'<!DOCTYPE worksheet [<!ENTITY a "b">]>' + xml, "DOCTYPE"),
        (lambda xml: xml[:-30], "cannot be read as an .xlsx"),
    ],
)
def test_a_workbook_that_swells_or_is_damaged_is_refused(folder, change, expected):
    folder.put("in/a.xlsx", edited(workbook(["a"], [1]), "sheet1", change))
    assert expected in folder.fail(sheet(), TEXT)


def test_escaped_characters_are_read(folder):
    folder.put("in/a.xlsx", workbook(["a"], ["x_x000D_y_xD83D__xDE00_"]))
    folder.copy(sheet(), file("Json", "out/a.json"))
    assert objects(folder) == [{"a": "x\ry😀"}]


def test_a_number_is_a_date_only_by_a_stated_format(folder, put):
    put(["d", "as_text"], [20240304, date(2024, 3, 4)], formats={"B2": "m/d/yy"})
    pairs = (("d", typed("d", "Date", format="yyyyMMdd")), ("as_text", typed("t", "String")))
    folder.copy(sheet(), file("Json", "out/a.json"), translator=mapped(*pairs))
    assert objects(folder) == [{"d": "2024-03-04", "t": "2024-03-04"}]
    put(["d"], [45355])
    message = folder.fail(sheet(), TEXT, translator=mapped(("d", typed("d", "Date"))))
    assert "row 2, column 'd': '45355'" in message


def test_a_computed_number_is_what_excel_shows(folder, put):
    put(["a"], [4.35 * 100], [-1.15 * 7], [1 / 3], [2.0**53 - 1])
    folder.copy(sheet(), TEXT)
    assert lines(folder)[1:] == ["435", "-8.05", "0.3333333333333333", "9007199254740991"]


def test_a_row_with_an_error_can_be_skipped(folder, put):
    put(["a", "b"], [1, "#N/A"], ["#N/A", 2], [3, 4])
    output = folder.copy(
        sheet(), TEXT, translator=mapped(("a", "a")), enableSkipIncompatibleRow=True
    )
    assert [output[key] for key in ("rowsRead", "rowsCopied", "rowsSkipped")] == [3, 2, 1]
    assert "A3 holds the error #N/A" in str(output["skipReasons"])
    assert lines(folder) == ["a", "1", "3"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [("A:B", ["a,b", "1,2", "4,5"]), ("$c:$c", ["c", "3", "6"]), ("B2:C", ["2,3", "5,6"])],
)
def test_a_range_may_be_whole_columns(folder, cells, expected):
    folder.put("a.xlsx", workbook(["a", "b", "c"], [1, 2, 3], [4, 5, 6]))
    folder.copy(file("Excel", "a.xlsx", range=cells, firstRowAsHeader=True), TEXT)
    assert lines(folder) == expected


@pytest.mark.parametrize("cells", ["Tax", "B:A", "A:B2"])
def test_what_is_not_a_range_is_refused(folder, cells):
    with pytest.raises(DefinitionError, match="is not a range"):
        folder.copy(file("Excel", "a.xlsx", range=cells), TEXT)
