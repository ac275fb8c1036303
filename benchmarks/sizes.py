"""Work that can be made at any size. Each function writes a factory, and gives the command."""

import json
from collections.abc import Callable
from pathlib import Path

from benchmarks import factory, validating
from benchmarks.factory import SET_VARIABLE, Json, reference_to

_ROWS = 200
_TEXT = "format: 'delimited', columnNamesAsHeader: true"


def _pipeline(folder: Path, activities: list[Json], name: str = "Main") -> list[str]:
    properties = {"activities": activities, "variables": {"v": {"type": "String"}}}
    factory.write_resource(folder, "pipeline", name, properties)
    return [factory.PROGRAM, "run", str(folder), name]


def _loop(items: str, inner: Json, *after: str) -> Json:
    settings = {"items": items, "activities": [{"name": "Inner", **inner}]}
    needs = [{"activity": name} for name in after]
    return {"name": "Each", "type": "ForEach", "dependsOn": needs, "typeProperties": settings}


def _write_csv(path: Path, columns: int, rows: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [[f"c{at}" for at in range(columns)]]
    lines += [[str(row + at) for at in range(columns)] for row in range(rows)]
    path.write_text("".join(f"{','.join(line)}\n" for line in lines))


def _write_files(folder: Path, count: int) -> Path:
    for number in range(count):
        _write_csv(folder / "in" / f"{number}.csv", 3, 2)
    return folder / "in"


def _one_file(folder: Path, rows: int = 2) -> Json:
    _write_csv(folder / "in.csv", 3, rows)
    return factory.write_side(folder, "Source", factory.csv_file(folder / "in.csv"))


def _look(folder: Path) -> Json:
    settings = {"dataset": _one_file(folder), "fieldList": ["exists"]}
    return {"type": "GetMetadata", "typeProperties": settings}


def _flow(folder: Path, script: str) -> list[str]:
    sink = f"last sink({_TEXT}, folderPath: 'out') ~> report"
    return factory.flow_command(folder, folder, f"{script}\n{sink}", ["rows"])


def activities_in_a_chain(folder: Path, count: int) -> list[str]:
    return _pipeline(folder, factory.chained([SET_VARIABLE] * count))


def activities_side_by_side(folder: Path, count: int) -> list[str]:
    look, names = _look(folder), [f"A{n}" for n in range(count)]
    last = {**SET_VARIABLE, "name": "Last", "dependsOn": [{"activity": name} for name in names]}
    return _pipeline(folder, [*({**look, "name": name} for name in names), last])


def items_for_a_worker(folder: Path, count: int) -> list[str]:
    return _pipeline(folder, [_loop(f"@range(0, {count})", _look(folder))])


def items_that_call_a_child(folder: Path, count: int) -> list[str]:
    _pipeline(folder, [{**SET_VARIABLE, "name": "Set"}], "Child")
    settings = {"pipeline": reference_to("Child", "Pipeline"), "waitOnCompletion": True}
    call = {"type": "ExecutePipeline", "typeProperties": settings}
    return _pipeline(folder, [_loop(f"@range(0, {count})", call)])


def items_from_a_lookup(folder: Path, count: int) -> list[str]:
    source = {"type": "DelimitedTextSource"}
    settings = {"dataset": _one_file(folder, count), "source": source, "firstRowOnly": False}
    value = "@concat(item().c0, activity('List').output.count)"
    inner = {**SET_VARIABLE, "typeProperties": {"variableName": "v", "value": value}}
    loop = _loop("@activity('List').output.value", inner, "List")
    return _pipeline(folder, [{"name": "List", "type": "Lookup", "typeProperties": settings}, loop])


def files_copied(folder: Path, count: int) -> list[str]:
    source = factory.on_disk("Binary", _write_files(folder, count))
    (folder / "out").mkdir()
    return factory.copy_command(folder, source, factory.on_disk("Binary", folder / "out"))


def files_converted(folder: Path, count: int) -> list[str]:
    source = factory.on_disk("DelimitedText", _write_files(folder, count))
    (folder / "out").mkdir()
    return factory.copy_command(folder, source, factory.on_disk("Parquet", folder / "out"))


def files_in_a_flow(folder: Path, count: int) -> list[str]:
    _write_files(folder, count)
    source = f"source({_TEXT}, folderPath: 'in') ~> rows"
    return _flow(folder, f"{source}\nrows filter(true()) ~> last")


def columns_mapped(folder: Path, count: int) -> list[str]:
    _write_csv(folder / "in.csv", count, _ROWS)
    pairs = [
        {"source": {"name": f"C{at}"}, "sink": {"name": f"d{at}", "type": "Int32"}}
        for at in range(count)
    ]
    return factory.copy_command(
        folder,
        factory.csv_file(folder / "in.csv"),
        factory.on_disk("Parquet", folder, "out.parquet"),
        translator={"type": "TabularTranslator", "mappings": pairs},
    )


def columns_of_json(folder: Path, count: int) -> list[str]:
    line = json.dumps({f"c{at}": at for at in range(count)})
    (folder / "in.json").write_text(f"{line}\n" * 10 * _ROWS)
    source = factory.on_disk("Json", folder, "in.json")
    return factory.copy_command(folder, source, factory.csv_file(folder / "out.csv"))


def columns_in_a_flow(folder: Path, count: int) -> list[str]:
    _write_csv(folder / "in.csv", count, _ROWS)
    declared = ", ".join(f"c{at} as integer" for at in range(count))
    source = f"source(output({declared}), {_TEXT}, fileName: 'in.csv') ~> rows"
    return _flow(folder, f"{source}\nrows derive(each(match(true()), $$ = $$ + 1)) ~> last")


def steps_in_a_flow(folder: Path, count: int) -> list[str]:
    _write_csv(folder / "in.csv", 10, _ROWS)
    names = ["rows", *(f"step{n}" for n in range(count - 1)), "last"]
    lines = [f"source(output(c0 as integer), {_TEXT}, fileName: 'in.csv') ~> rows"]
    lines += (f"{names[n]} derive(c0 = c0 + 1) ~> {names[n + 1]}" for n in range(count))
    return _flow(folder, "\n".join(lines))


def resources_validated(folder: Path, count: int) -> list[str]:
    validating.write_factory(folder, count // 2)
    return [factory.PROGRAM, "validate", str(folder)]


def resources_exported(folder: Path, count: int) -> list[str]:
    validating.write_factory(folder / "in", count // 2)
    arguments = [str(folder / "in"), str(folder / "out"), "--format", "arm", "--overwrite"]
    return [factory.PROGRAM, "export", *arguments]


USUAL_SIZES: dict[Callable[[Path, int], list[str]], int] = {
    activities_in_a_chain: 120,
    activities_side_by_side: 120,
    items_for_a_worker: 200,
    items_that_call_a_child: 200,
    items_from_a_lookup: 2000,
    files_copied: 2000,
    files_converted: 500,
    files_in_a_flow: 500,
    columns_mapped: 500,
    columns_of_json: 100,
    columns_in_a_flow: 200,
    steps_in_a_flow: 30,
    resources_validated: 500,
    resources_exported: 500,
}
