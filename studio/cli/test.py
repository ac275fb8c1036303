"""`headrace test`."""

from argparse import Namespace
from textwrap import indent

from factories.definitions.folder import FactoryFolder
from factories.environments.environment import LOCAL
from runner.testing.cases import TESTS_FOLDER, Found, find_tests
from studio.cli.folders import enter, open_factory
from studio.cli.output import FAILED, SUCCESS, CommandError, note, print_json, say
from studio.cli.scratch import scratch_database
from studio.wording import counted

MOST_PIPELINES_LISTED = 20


def main(arguments: Namespace) -> int:
    folder, _ = enter(LOCAL, open_factory(arguments.factory))
    tests = list(find_tests(folder.path))
    if not tests:
        raise CommandError(f"There is no .yaml file in {folder.path / TESTS_FOLDER}.")
    wanted = (arguments.only or "").casefold()
    chosen = [each for each in tests if wanted in f"{each.file} {each.name}".casefold()]
    if not chosen:
        raise CommandError(f"No test has '{arguments.only}' in its name or its file's.")
    for file in folder.broken:
        note(f"{file.path}: {file.error.message}")
    with scratch_database(LOCAL, folder.definitions):
        return _run(folder, chosen, arguments)


def _run(folder: FactoryFolder, tests: list[Found], arguments: Namespace) -> int:
    # These use the models, which exist only from here on.
    from runner.testing.junit import junit_xml
    from runner.testing.running import run_test, unreached
    from studio.cli.watching import load_version

    version, results, tell = load_version(folder), [], note if arguments.json else say
    for each in tests:
        results.append(result := run_test(version, each))
        tell(f"{'ok' if result.passed else 'FAILED':<8}{result.name} ({result.seconds:.1f} s)")
        if not result.passed:
            tell(indent(f"{result.file}\n{result.message}", " " * 8))
    missed = {} if arguments.only else unreached(folder.definitions, results)
    failures = sum(not each.passed for each in results)
    if arguments.json:
        listed = [
            {"name": each.name, "file": each.file, "passed": each.passed, "message": each.message}
            for each in results
        ]
        print_json({"tests": listed, "unreached": None if arguments.only else missed})
    else:
        _list_unreached(missed)
        say(f"\n{counted(len(results), 'test')}, {failures or 'none'} failed.")
    if arguments.junit:
        try:
            arguments.junit.parent.mkdir(parents=True, exist_ok=True)
            arguments.junit.write_bytes(junit_xml(folder.path.name, results))
        except OSError as error:
            note(f"headrace: {arguments.junit} cannot be written: {error.strerror}.")
            return FAILED
    return FAILED if failures else SUCCESS


def _list_unreached(missed: dict[str, list[str]]) -> None:
    if missed:
        say("\nNo test reached:")
    for pipeline, names in list(missed.items())[:MOST_PIPELINES_LISTED]:
        say(f"  {pipeline}: {', '.join(names)}")
    if (more := len(missed) - MOST_PIPELINES_LISTED) > 0:
        say(f"  and {counted(more, 'more pipeline')}, which --json lists")
