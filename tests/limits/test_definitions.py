"""Definitions past each limit, through `validate` and `run`."""

import io
import json
import zipfile
from collections import defaultdict

import pytest

from factories.definitions.resources import Kind
from tests.limits.growing import nested, not_refused, steps
from tests.runner.dataflows.harness import flow, source
from tests.support.documents import lake, pipeline, text_of, wait, write_factory
from tests.support.templates import entry, put_json, template, zip_of
from tests.support.triggers import schedule_trigger, taking_a_value

SOURCE = source("s", f"a as integer, {'a' * 60} as string")


def findings(headrace, path):
    said = defaultdict(str)
    for each in headrace.json("validate", path, status=1)["findings"]:
        said[each["resource"].rpartition("/")[2]] += each["message"]
    return said


def derived(expression):
    return f"{SOURCE}s derive(b = {expression}) ~> x"


def flowlets(prefix, count, uses):
    """Each uses the next so many times."""
    for number in range(count + 1):
        step = f"c{{old}}@o compose(composition: '{prefix}{number + 1}') ~> c{{new}}@(o)\n"
        times = uses * (number < count)
        script = f"input(order: 0) ~> c0\n{steps(step, times)}c{times}@o output() ~> o"
        yield flow(script.replace("c0@o", "c0"), f"{prefix}{number}", "Flowlet")


def test_files_and_scripts(headrace, tmp_path):
    files = {
        "Large": (" " * (33 << 20), "over 32 MB"),
        "Deep": ('{"a":' + "[" * 500_000, "more than 100 levels"),
        "Many": ('{"a":[' + "[]," * 2_000_000 + "1]}", "over 1,000,000 values"),
        "Activities": (text_of(pipeline("Activities", *[wait("W")] * 3001)), "at most 3,000"),
        "Named": (json.dumps({"name": "n" * 261}), "at most 260 characters"),
    }
    expressions = {
        "Long": ("@concat(" + "1," * 5000 + "1)", "8,192 characters"),
        "Nested": ("@" + nested("not(X)", 151), "more than 150 levels"),
    }
    flows = {
        "Brackets": (derived(nested("(X)", 3000)), "an expression nested over 60"),
        "Types": (source("s", "a as " + nested("(a as X)", 2000)), "a type nested over 60"),
        "Arrays": (source("s", "a as string" + "[]" * 3000), "a type nested over 60"),
        "Chain": (derived("a" + "+a" * 3000), "over 500 operators"),
        "Members": (derived("a" + ".a" * 3000), "over 500 operators"),
        "Digits": (derived("9" * 5000), "too many digits"),
        "Braces": (derived('"' + "{/*" * 30_000 + '"'), "so many braces"),
        "Locals": (
            derived(f"a, l0 := a, {steps('l{new} := :l{old} + :l{old}, ')} c = :l40"),
            "over 20,000 terms",
        ),
        "Pattern": (
            f"{SOURCE}s select(mapColumn(each(patternMatch(`(a|aa)+$b`)))) ~> x",
            "takes too long",
        ),
    }
    # The fault is in the flowlet that goes one too far.
    inner = {"Down10": ("", "nest over 10 deep"), "Wide1": ("", "used over 200 times")}
    folder = write_factory(
        tmp_path / "factory",
        lake(),
        *(pipeline(name, wait("W", text)) for name, (text, _) in expressions.items()),
        *(flow(text, name) for name, (text, _) in flows.items()),
        *flowlets("Down", 11, 1),
        *flowlets("Wide", 2, 15),
    )
    for name, (text, _) in files.items():
        (folder / Kind.PIPELINE / f"{name}.json").write_text(text)
    assert not_refused(files | expressions | flows | inner, findings(headrace, folder)) == {}


def test_repeats_in_a_recurrence_cost_nothing(headrace, tmp_path):
    repeats = {key: [1] * 3000 for key in ("minutes", "hours", "monthDays")}
    trigger = schedule_trigger("T", "Month", schedule=repeats)
    folder = write_factory(tmp_path / "factory", trigger, taking_a_value())
    times = headrace.json("schedule", folder, "T", "--from", "2030-01-01", "--to", "2030-03-01")
    assert [each["due"][:16] for each in times] == ["2030-01-01T01:01", "2030-02-01T01:01"]


def loops(count, innermost, depth=1):
    for _ in range(depth):
        innermost = {"copy": [{"name": "n", "count": count, "input": innermost}]}
    return innermost


def test_a_templates_resources(headrace, tmp_path):
    doubling = {
        f"v{n + 1}": f"[concat(variables('v{n}'), variables('v{n}'))]" for n in range(40)
    } | {"v0": "ab"}
    cases = {
        "Doubled": ("[variables('v40')]", "gives over 4 MB"),
        "Replaced": ("[replace(variables('v15'), 'a', variables('v15'))]", "gives over 4 MB"),
        "Copies": (loops(801, 1), "from 0 to 800"),
        "Deep": (f"[{nested('createArray(X)', 101)}]", "more than 100 levels"),
        "Deeper": (f"[{nested('not(X)', 5000)}]", "nests too deeply"),
        "Split": ("[split('a', createArray(" + "'b'," * 100 + "'c'))]", "cannot take"),
    }
    entries = [entry("pipelines", name, {"x": value}) for name, (value, _) in cases.items()]
    link = {"type": "Microsoft.Resources/deployments"}
    link["properties"] = {"templateLink": {"relativePath": "main.json"}}
    file = put_json(tmp_path / "main.json", template(*entries, variables=doubling))
    assert not_refused(cases, findings(headrace, file)) == {}
    put_json(file, template(entry("pipelines", "P", {}), link))
    assert "over 5 deep" in findings(headrace, file)["main"]


def zip_of_large_files():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(5):
            archive.writestr(f"pipeline/{number}.json", b" " * (30 << 20))
    return buffer.getvalue()


WHOLE_FILES = {
    "loops.json": (
        lambda: json.dumps(template(entry("pipelines", "P", loops(800, {}, depth=4)))).encode(),
        "expands to more than can be read",
    ),
    "large.zip": (zip_of_large_files, "128 MB in all"),
    "files.zip": (lambda: zip_of({f"{n}.json": b"" for n in range(20_001)}), "20,000 JSON files"),
    "values.zip": (
        lambda: zip_of({f"pipeline/{n}.json": b"[]," * 450_000 for n in range(5)}),
        "over 4,000,000 values",
    ),
}


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_a_whole_template_or_zip(headrace, tmp_path, name):
    make, words = WHOLE_FILES[name]
    (tmp_path / name).write_bytes(make())
    assert words in headrace("validate", name, status=2).stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a = " + "[" * 5000, "more than 100 levels"),
        ("a" + ".a" * 100_000 + " = 1", "more than 100 levels"),
        ("#" * 2**21, "over 1 MB"),
    ],
    ids=["lists", "keys", "size"],
)
def test_toml(headrace, tmp_path, text, words):
    folder = write_factory(tmp_path / "factory", pipeline("P", wait("W")))
    (folder / "headrace.toml").write_text(text)
    assert words in headrace("validate", folder, status=2).stderr


def test_yaml(headrace, tmp_path):
    doubling = steps("a{new}: &a{new} [*a{old}, *a{old}]\n")
    cases = {
        "deep": ("[" * 101 + "]" * 101, "nests over 100"),
        "deeper": ("[" * 2000, "nests over 100"),
        "values": (f"a0: &a0 []\n{doubling}", "over 1,000,000 values"),
        "text": (f"a0: &a0 {'x' * 10_000}\n{doubling}", "over 32 MB"),
    }
    folder = write_factory(tmp_path / "factory", pipeline("P", wait("W")))
    (folder / "tests").mkdir()
    for name, (text, _) in cases.items():
        (folder / "tests" / f"{name}.yaml").write_text(text)
    done = headrace("test", folder, status=1)
    lines = done.stdout.splitlines()
    said = {name: line for line in lines for name in cases if f"{name}.yaml" in line}
    assert not_refused(cases, said) == {}
