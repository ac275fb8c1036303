"""Tables of a fixture that the stand-in cannot hold faithfully.

Such a table keeps only its name and the reason. So a database's other objects still build, and
whatever uses that one is refused.
"""

from runner.tsql import statements
from runner.tsql.catalog import Catalog
from runner.tsql.errors import Refused, SqlError, UnusableTable
from runner.tsql.schema import Module, ModuleKind

_DEFINING = (statements.CreateTable, statements.AddRules)
_FILLING = (
    statements.ChangeOfRows,
    statements.SetIdentityInsert,
    statements.EnforceRules,
    statements.Truncate,
    statements.Reseed,
)


def absorbs(catalog: Catalog, statement: statements.Statement, error: SqlError) -> bool:
    """Whether the statement can be left out, now that the table it would change is unusable."""
    if not isinstance(statement, (*_DEFINING, *_FILLING)) or getattr(statement, "output", None):
        return False
    if not isinstance(error, Refused if isinstance(statement, _DEFINING) else UnusableTable):
        return False
    name = statement.table
    if len(name) > 2 or name[-1].startswith(("#", "@")):
        return False
    if module := catalog.module(name):
        return module.kind is ModuleKind.UNUSABLE_TABLE
    if table := catalog.find(name):
        if isinstance(statement, statements.CreateTable):
            return False
        _give_up(catalog, table.schema, table.name, error.message)
    elif isinstance(statement, statements.CreateTable):
        _give_up(catalog, *catalog.home(name), error.message)
    else:
        return False
    return True


def _give_up(catalog: Catalog, schema: str, name: str, reason: str) -> None:
    """Its children go with it, as their foreign keys could not be checked."""
    module = Module(schema, name, ModuleKind.UNUSABLE_TABLE, reason)
    catalog.save_module(module)
    if table := catalog.find((schema, name)):
        catalog.remove(table)
        for child, _ in catalog.references_to(table):
            _give_up(catalog, child.schema, child.name, UnusableTable(str(module), reason).message)
