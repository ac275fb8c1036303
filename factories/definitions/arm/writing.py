"""A factory as an ARM template, in the form of ADF's own export."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from factories.catalog import Catalog
from factories.definitions.arm.syntax import escaped, quoted
from factories.definitions.errors import JsonPath
from factories.definitions.masking import mask
from factories.definitions.names import first_free
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.references import target_keys
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.secret_places import Secret, secrets_in
from factories.definitions.source import NETWORKS

TEMPLATE = "ARMTemplateForFactory.json"
PARAMETERS = "ARMTemplateParametersForFactory.json"

_SCHEMAS = "https://schema.management.azure.com/schemas/2015-01-01"
_FACTORIES = "Microsoft.DataFactory/factories"
_FACTORY_NAME = "[parameters('factoryName')]"


def template_files(
    definitions: Definitions, side_files: Mapping[str, JsonObject], name: str, catalog: Catalog
) -> dict[str, JsonObject]:
    """Each secret becomes a secure parameter with no value, which a deployment must be given."""
    parameters: JsonObject = {"factoryName": {"type": "string", "defaultValue": name}}
    template: JsonObject = {
        "$schema": f"{_SCHEMAS}/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "parameters": parameters,
    }
    written = [
        (each, _properties(mask(each, catalog), parameters, catalog))
        for each in sorted(definitions, key=lambda each: each.key)
    ]
    if definitions.adf_version == 1:
        template["resources"] = [_version_1(written, definitions)]
    else:
        networks = list(_networks(side_files))
        template["variables"] = {
            "factoryId": f"[concat('{_FACTORIES}/', parameters('factoryName'))]"
        }
        template["resources"] = [
            *(
                _version_2(each, properties, definitions, side_files)
                for each, properties in written
            ),
            *networks,
        ]
    values: JsonObject = {
        "$schema": f"{_SCHEMAS}/deploymentParameters.json#",
        "contentVersion": "1.0.0.0",
        "parameters": {"factoryName": {"value": name}},
    }
    return {TEMPLATE: template, PARAMETERS: values}


def beyond_azures_limits(template: JsonObject, size: int) -> Iterator[str]:
    for what, count, most in (
        ("parameters", template["parameters"], 256),
        ("resources", template["resources"], 800),
    ):
        if isinstance(count, dict | list) and len(count) > most:
            yield f"Azure takes at most {most} {what} in a template, and this has {len(count):,}."
    if size > 4 * 2**20:
        yield "Azure takes a template of at most 4 MB, and this is larger."


def _version_2(
    resource: Resource, properties: Json, definitions: Definitions, side_files: Mapping[str, Json]
) -> JsonObject:
    needs = [f"{_plural(each.kind)}/{each.name}" for each in _needs(resource, definitions)]
    if resource.kind is Kind.INTEGRATION_RUNTIME:
        needs += (
            f"managedVirtualNetworks/{name}"
            for node in resource.properties.walk()
            if node.is_a("ManagedVirtualNetworkReference")
            and f"{NETWORKS}/{(name := node.get('referenceName').value)}.json" in side_files
        )
    return _entry(_plural(resource.kind), resource.name, properties, needs)


def _entry(type_name: str, name: str, properties: Json, needs: list[str]) -> JsonObject:
    return {
        "name": f"[concat(parameters('factoryName'), {quoted(f'/{name}')})]",
        "type": f"{_FACTORIES}/{type_name}",
        "apiVersion": "2018-06-01",
        "properties": properties,
        "dependsOn": [f"[concat(variables('factoryId'), {quoted(f'/{each}')})]" for each in needs],
    }


def _networks(side_files: Mapping[str, JsonObject]) -> Iterator[JsonObject]:
    for path, document in side_files.items():
        top, *steps = path.removesuffix(".json").split("/")
        if top == NETWORKS:
            network, name = steps[0], str(document.get("name", steps[-1]))
            properties = _literal(document.get("properties", {}), (), {})
            if len(steps) == 1:
                yield _entry("managedVirtualNetworks", name, properties, [])
            else:
                has_network = f"{NETWORKS}/{network}.json" in side_files
                yield _entry(
                    "managedVirtualNetworks/managedPrivateEndpoints",
                    f"{network}/{name}",
                    properties,
                    [f"managedVirtualNetworks/{network}"] if has_network else [],
                )


def _version_1(written: list[tuple[Resource, Json]], definitions: Definitions) -> JsonObject:
    children: list[JsonObject] = [
        {
            "name": each.name,
            "type": "datapipelines" if each.kind is Kind.PIPELINE else _plural(each.kind).lower(),
            "apiVersion": "2015-10-01",
            "properties": properties,
            "dependsOn": [_FACTORY_NAME, *(other.name for other in _needs(each, definitions))],
        }
        for each, properties in written
    ]
    return {
        "name": _FACTORY_NAME,
        "type": "Microsoft.DataFactory/datafactories",
        "apiVersion": "2015-10-01",
        "location": "[resourceGroup().location]",
        "resources": children,
    }


def _plural(kind: Kind) -> str:
    return "globalparameters" if kind is Kind.GLOBAL_PARAMETERS else f"{kind}s"


def _needs(resource: Resource, definitions: Definitions) -> list[Resource]:
    keys = (key for key in dict.fromkeys(target_keys(resource)) if key != resource.key)
    return list(filter(None, map(definitions.get, keys)))


def _properties(masked: Resource, parameters: JsonObject, catalog: Catalog) -> Json:
    """Adds the parameters that it uses to `parameters`."""
    by_text: dict[JsonPath, list[Secret]] = defaultdict(list)
    for secret in secrets_in(masked, catalog):
        by_text[secret.node.place.path].append(secret)
    expressions = {}
    for path, secrets in by_text.items():
        text, parts, position = str(secrets[0].node.value), [], 0
        for secret in sorted(secrets, key=lambda each: each.span):
            name = _add_parameter(masked, secret.node, parameters)
            parts += [quoted(text[position : secret.span[0]]), f"parameters({quoted(name)})"]
            position = secret.span[1]
        parts = [each for each in (*parts, quoted(text[position:])) if each != "''"]
        expressions[path] = f"[{parts[0]}]" if len(parts) == 1 else f"[concat({', '.join(parts)})]"
    return _literal(masked.properties.value, masked.properties.place.path, expressions)


def _add_parameter(resource: Resource, node: Node, parameters: JsonObject) -> str:
    keys = [key for key in node.place.path if isinstance(key, str)]
    key = keys[-2] if keys[-1].lower() in ("value", "defaultvalue") and len(keys) > 1 else keys[-1]
    stem = re.sub(r"\W+", "_", f"{resource.name[:150]}_{key[:80]}")
    name = first_free(stem, "_", {each.casefold() for each in parameters})
    description = f"The secret in {node.place}"
    parameters[name] = {"type": "secureString", "metadata": {"description": description + "."}}
    return name


def _literal(value: Json, path: JsonPath, expressions: Mapping[JsonPath, str]) -> Json:
    """Written so that ARM takes nothing for an expression, but those that are given by path."""
    if path in expressions:
        return expressions[path]
    if isinstance(value, dict):
        return {escaped(k): _literal(each, (*path, k), expressions) for k, each in value.items()}
    if isinstance(value, list):
        return [_literal(each, (*path, index), expressions) for index, each in enumerate(value)]
    return escaped(value) if isinstance(value, str) else value
