"""`validate` and `local init` on a folder. Neither needs a database, so they run in process."""

import contextlib
import io
import json

from studio.cli import main


def command(*arguments, status=0):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main(list(map(str, arguments))) == status, output.getvalue()
    return output.getvalue()


def report(folder, status=0):
    """By the pipeline's name."""
    pipelines = json.loads(command("validate", folder, "--json", status=status))["pipelines"]
    return {each["name"]: each for each in pipelines}


def needs(folder, pipeline="P"):
    return [
        (each["state"], each["kind"], each["path"]) for each in report(folder)[pipeline]["needs"]
    ]


def put(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def snapshot(folder):
    return {each: each.is_file() and each.read_bytes() for each in folder.rglob("*")}
