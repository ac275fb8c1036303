import re

from scripts.reference import reference
from tests.support.needs import PROJECT

PAGES = [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]


def test_the_reference_is_current():
    written = (PROJECT / "docs/reference.md").read_text(encoding="utf-8")
    assert written == reference(), "Run `make reference`."


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    linked = {
        page: {
            (page.parent / path).resolve()
            for path in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
        }
        for page in PAGES
    }
    assert [path for paths in linked.values() for path in paths if not path.exists()] == []
    assert set(PAGES[1:]) <= linked[PAGES[0]]


def test_every_variable_that_the_settings_read_is_documented():
    source = "".join((PROJECT / f"studio/{name}.py").read_text() for name in ("settings", "config"))
    variables = set(re.findall(r'"(HEADRACE_\w+)"', source)) - {"HEADRACE_SERVED_FOLDER"}
    page = (PROJECT / "docs/server.md").read_text(encoding="utf-8")
    assert {name for name in variables if f"`{name}`" not in page} == set()
