"""`headrace export`, and `headrace import`, which is an export to the git layout."""

from argparse import Namespace

from factories.definitions.delivering import Delivery, Undeliverable, plan_delivery
from factories.definitions.errors import DefinitionError
from factories.definitions.exporting import Export, export
from factories.definitions.folder import UnreadableFactory, read_folder
from factories.definitions.resources import Kind
from factories.definitions.source import Source
from factories.definitions.sources import read_source
from runner.catalog import CATALOG
from studio.cli.folders import require_resources
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.wording import counted


def main(arguments: Namespace) -> int:
    try:
        source = read_source(arguments.source, arguments.parameters)
        require_resources(source.folder)
        result = export(source, arguments.format, CATALOG)
        _require_same_version(source, arguments)
        delivery = plan_delivery(
            result, arguments.target, CATALOG, only_if_absent=source.placeholders
        )
        if delivery.replaced and not (arguments.overwrite or arguments.dry_run):
            heading = "Nothing was written, as these would be replaced. --overwrite allows that."
            raise CommandError("\n  ".join([heading, *map(str, delivery.replaced)]))
        if not arguments.dry_run:
            delivery.write()
        notes = [*source.folder.notes, *result.notes, *_on_global_parameters(source, arguments)]
    except (UnreadableFactory, Undeliverable, DefinitionError) as error:
        raise CommandError(str(error)) from None
    _report(source, result, delivery, notes, arguments)
    return FAILED if source.faults else SUCCESS


def _require_same_version(source: Source, arguments: Namespace) -> None:
    version = source.folder.definitions.adf_version
    if arguments.format == "git" and arguments.target.is_dir():
        there = read_folder(arguments.target, if_unclear=version).definitions.adf_version
        if there != version:
            raise CommandError(
                f"{arguments.target} is for ADF version {there}, and this is version {version}."
            )


def _on_global_parameters(source: Source, arguments: Namespace) -> list[str]:
    """Among several files that have them, which one counts goes by the folder's name."""
    if arguments.format != "git" or arguments.dry_run or not arguments.target.is_dir():
        return []
    had, has = (
        each.definitions.find(Kind.GLOBAL_PARAMETERS, "default")
        for each in (source.folder, read_folder(arguments.target))
    )
    if had and not (has and has.properties.members().keys() == had.properties.members().keys()):
        return ["Several files in factory/ have global parameters. The folder's namesake counts."]
    return []


def _report(
    source: Source, result: Export, delivery: Delivery, notes: list[str], arguments: Namespace
) -> None:
    if arguments.json:
        print_json(
            {
                "new": list(map(str, delivery.new)),
                "replaced": list(map(str, delivery.replaced)),
                "unchanged": list(map(str, delivery.unchanged)),
                "secrets": [{"resource": p.resource, "path": p.json_path} for p in result.withheld],
                "faults": source.faults,
                "notes": notes,
            }
        )
        return
    for line in notes:
        note(line)
    for place in result.withheld:
        note(f"A secret was left out: {place}")
    for fault in source.faults:
        note(f"Not read: {fault}")
    for file in delivery.replaced:
        say(f"{'Would replace' if arguments.dry_run else 'Replaced'} {file}")
    say(
        f"{counted(len(source.folder.files), 'resource')} "
        f"{'would go' if arguments.dry_run else 'went'} to {arguments.target}: "
        f"{counted(len(delivery.new), 'new file')}, {len(delivery.replaced):,} replaced, "
        f"{len(delivery.unchanged):,} unchanged."
    )
