"""Small ARM templates and zips."""

import io
import json
import zipfile

SCHEMAS = "https://schema.management.azure.com/schemas/2015-01-01"


def entry(type_name, name, properties, **rest):
    return {
        "name": f"[concat(parameters('factoryName'), '/{name}')]",
        "type": f"Microsoft.DataFactory/factories/{type_name}",
        "properties": properties,
        **rest,
    }


def entry_of(resource):
    return entry(f"{resource.kind}s", resource.name, resource.document["properties"])


def template(*entries, variables=None, **parameters):
    return {
        "$schema": f"{SCHEMAS}/deploymentTemplate.json#",
        "parameters": {"factoryName": {"type": "string"}, **parameters},
        "variables": variables or {},
        "resources": list(entries),
    }


def values(**given):
    entries = {name: {"value": value} for name, value in given.items()}
    return {"$schema": f"{SCHEMAS}/deploymentParameters.json#", "parameters": entries}


def put_json(file, document, encoding="utf-8"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(document, indent=2), encoding=encoding)
    return file


def zip_of(documents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in documents.items():
            archive.writestr(name, each if isinstance(each, bytes) else json.dumps(each))
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}
