"""Copies of the real factories in `../shared/corpus/v2`. They are opened, and never run."""

import json
import re
import shutil

from factories.definitions.json_text import parse_document
from tests.support.needs import shared


def copy_corpus(target):
    """A folder for each factory. The pipelines of ARM templates are taken out into files."""
    for source in sorted(shared("corpus/v2").glob("*/")):
        folder = target / source.name
        shutil.copytree(source, folder, copy_function=shutil.copyfile)
        for each in [folder, *folder.rglob("*/")]:
            each.chmod(0o700)
        if not (folder / "pipeline").exists():
            _take_out_pipelines(folder)
    return sorted(each.parent for each in target.glob("*/pipeline"))


def _take_out_pipelines(folder):
    templates = (
        parse_document(each.read_text("utf-8-sig")) for each in sorted(folder.glob("*.json"))
    )
    resources = [each for template in templates for each in _resources(template)]
    for number, each in enumerate(r for r in resources if r["type"].endswith("pipelines")):
        last_words = re.findall(r"\w[\w -]*", each["name"])[-1]
        name = f"{last_words} {number}"
        (folder / "pipeline").mkdir(exist_ok=True)
        text = json.dumps({"name": name, "properties": each["properties"]}, indent="\t")
        (folder / "pipeline" / f"{name}.json").write_text(text, encoding="utf-8")


def _resources(holder):
    for each in holder.get("resources", []):
        yield each
        yield from _resources(each)


def contents(folder):
    return {each: each.read_bytes() for each in folder.glob("*/*.json")}
