"""`headrace validate` on a large factory, as a folder and as an ARM template."""

import subprocess
from pathlib import Path

from benchmarks.factory import PROGRAM, Json, reference_to, write_resource
from benchmarks.race import Entrant, Track, Verdict

PIPELINES, SERVICES = 1000, 50
MOST_SECONDS = 5


def run(track: Track, rounds: int) -> None:
    folder, exported = track.scratch / "validate", track.scratch / "validate-arm"
    write_factory(folder, PIPELINES)
    export = [PROGRAM, "export", str(folder), str(exported), "--format", "arm"]
    subprocess.run(export, check=True, capture_output=True)
    entrants = {
        "a folder": [PROGRAM, "validate", str(folder)],
        "an ARM template": [PROGRAM, "validate", str(exported)],
    }
    title = f"Validate {PIPELINES:,} pipelines"
    results = track.race(title, [Entrant(*each) for each in entrants.items()], rounds)
    track.verdicts += (
        Verdict(f"{title} in {name}: s", result.wall, MOST_SECONDS)
        for name, result in zip(entrants, results, strict=True)
    )


def write_factory(folder: Path, pipelines: int) -> None:
    """It has no error, so a `validate` that finds one ends the benchmark."""
    for number in range(SERVICES):
        settings = {"connectionString": f"AccountName=lake{number};AccountKey=**********"}
        service = {"type": "AzureBlobStorage", "typeProperties": settings}
        write_resource(folder, "linkedService", f"Lake{number}", service)
    for number in range(pipelines):
        write_resource(folder, "dataset", f"Files{number}", _dataset(number))
        write_resource(folder, "pipeline", f"Load{number}", _pipeline(number))


def _expression(text: str) -> Json:
    return {"value": text, "type": "Expression"}


def _dataset(number: int) -> Json:
    location = {
        "type": "AzureBlobStorageLocation",
        "container": f"area{number}",
        "fileName": _expression("@dataset().file"),
    }
    return {
        "type": "DelimitedText",
        "linkedServiceName": reference_to(f"Lake{number % SERVICES}", "LinkedService"),
        "parameters": {"file": {"type": "string"}},
        "typeProperties": {"location": location, "firstRowAsHeader": True},
    }


def _pipeline(number: int) -> Json:
    def files(name: str) -> Json:
        return reference_to(f"Files{number}", "Dataset") | {
            "parameters": {"file": _expression(name)}
        }

    def after(name: str) -> list[Json]:
        return [{"activity": name, "dependencyConditions": ["Succeeded"]}]

    source = {"type": "DelimitedTextSource"}
    listing = files("@concat(pipeline().parameters.day, '.csv')")
    copy = {
        "name": "Copy",
        "type": "Copy",
        "inputs": [files("@item().name")],
        "outputs": [files(f"@concat('done{number}-', item().name)")],
        "typeProperties": {"source": source, "sink": {"type": "DelimitedTextSink"}},
    }
    # Each calls the one before it, in chains of ten.
    last: Json = {"type": "Wait", "typeProperties": {"waitTimeInSeconds": 1}}
    if number % 10:
        call = {
            "pipeline": reference_to(f"Load{number - 1}", "Pipeline"),
            "parameters": {"day": _expression("@pipeline().parameters.day")},
        }
        last = {"type": "ExecutePipeline", "typeProperties": call}
    rows = _expression("@activity('List').output.value")
    activities = [
        {
            "name": "List",
            "type": "Lookup",
            "typeProperties": {"source": source, "dataset": listing, "firstRowOnly": False},
        },
        {
            "name": "Each",
            "type": "ForEach",
            "dependsOn": after("List"),
            "typeProperties": {"items": rows, "activities": [copy]},
        },
        {"name": "Next", "dependsOn": after("Each"), **last},
    ]
    return {"activities": activities, "parameters": {"day": {"type": "string"}}}
