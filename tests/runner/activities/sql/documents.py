"""Script and stored procedure activities on the linked service `Db`."""

from tests.runner.activities.data.documents import service_reference
from tests.support.documents import pipeline


def block(text, kind="Query", **parameters):
    """Each parameter is its type and value, and perhaps its direction."""
    listed = [
        {"name": name, **dict(zip(("type", "value", "direction"), given, strict=False))}
        for name, given in parameters.items()
    ]
    return {"type": kind, "text": text, "parameters": listed}


def _on_database(name, type_name, settings):
    service = service_reference("Db")
    return {
        "name": name,
        "type": type_name,
        "linkedServiceName": service,
        "typeProperties": settings,
    }


def script(*blocks, name="A", **settings):
    listed = [block(each) if isinstance(each, str) else each for each in blocks]
    return _on_database(name, "Script", {"scripts": listed, **settings})


def call(procedure, parameters=None, *, name="A"):
    settings = {"storedProcedureName": procedure, "storedProcedureParameters": parameters}
    return _on_database(name, "SqlServerStoredProcedure", settings)


def attempt(place, activity):
    return place.world.run(pipeline("P", activity)).attempts.get()
